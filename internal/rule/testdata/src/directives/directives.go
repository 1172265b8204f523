package directives

type Pump struct{}

//lifecyclelint:pair Pump.Run Stop
func (Pump) Run()  {}
func (Pump) Stop() {}

//lifecyclelint:pair Pump.Run Halt // want `^this directive has no effect: .* has a method Halt \(directive\)$`

//lifecyclelint:ignore toy whether it is stale is for the rule to say

/* want `needs a reason after "toy"` */ //lifecyclelint:ignore toy

//lifecyclelint:ignore tyo a slip // want `unknown rule "tyo": want one of toy`

//lifecyclelint:ignore directive mistakes cannot be hidden // want `unknown rule "directive"`
//lifecyclelint:pair // want "needs two names"
