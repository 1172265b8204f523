// Package known says what library functions do, as data.
//
// The standard library is described here and nowhere else, so its bodies are
// never needed. Other libraries are here when they hide what they start behind
// an interface, where no summary can be inferred from source.
package known

// An Effect is the part that a call plays in the model.
type Effect uint8

// The effects. An effect on an object applies to the receiver or first argument,
// and one that runs a function runs the last argument of function type.
const (
	Opaque   Effect = iota // may do anything with its arguments
	Harmless               // neither blocks, nor keeps an argument, nor cleans anything up
	NewError               // harmless, and its result is not nil
	Exit                   // never returns
	Sleep                  // blocks for a while

	Lock
	ReadLock
	Unlock
	Add
	Done
	Wait

	Once     // runs its function on the first call only
	OnceFunc // returns a function that runs its function on the first call only
	Go       // runs its function in a goroutine, which the receiver's Wait joins
	Later    // may run its function in a goroutine, once
	Repeat   // runs its function any number of times before it returns

	Background  // returns a context that never ends
	WithValue   // returns a context that ends with its parent
	WithCancel  // and also when the second result is called
	WithTimeout // and also by itself
	ContextDone
	ContextErr

	AtomicLoad
	AtomicStore
	AtomicUpdate // writes, and returns something that depends on the old value
)

// A Summary is what a function does, as far as its callers need to know.
// Parameters are numbered from zero, and the receiver counts as the first.
type Summary struct {
	Effect Effect
	// Start is set if the call leaves something running that the caller must stop.
	Start *Start
	// Until is set if the call, or what it starts, runs until its context or stop channel ends.
	Until bool
	// Closes lists the channel parameters that every call closes.
	Closes []int
	// Sends lists the channel parameters that a call sends on, with no way out.
	Sends []Send
	// Spins lists the channel parameters that make the call spin once they are closed.
	Spins []int
	// Result is what happens to the channel that the call returns.
	Result Stream
	// Borrows lists the parameters that could be stopped, and that the call neither stops nor passes on.
	Borrows []int
}

// A Send is a blocking send on a parameter.
type Send struct {
	Param   int
	Repeats bool
}

// A Stream describes a channel that a function returns.
type Stream struct {
	// Closed is set if the channel carries values and then gets closed.
	Closed bool
	// Strands is set if its sender blocks forever unless the channel is read to its end.
	Strands bool
	// Single is set if it carries just one value.
	Single bool
}

// Receiver is the Start.Result of a method that starts its own receiver.
const Receiver = -1

// A Start is background work that a call leaves running.
type Start struct {
	// Result is the index of the result that stands for the work, or Receiver.
	Result int
	// Stops names the methods that end the work. It is empty if the result is the function to call.
	Stops []string
	// Bound is set if the work also ends with a context or stop channel among the arguments.
	Bound bool
}

// IsZero reports whether the summary says nothing.
func (s Summary) IsZero() bool {
	return s.Effect == Opaque && s.Start == nil && !s.Until &&
		len(s.Closes)+len(s.Sends)+len(s.Spins)+len(s.Borrows) == 0 && s.Result == Stream{}
}
