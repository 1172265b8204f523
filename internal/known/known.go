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
	Wrap                   // harmless, and its result is nil only if its first argument is
	Exit                   // ends the process
	Panic                  // panics
	Goexit                 // ends the goroutine, after its deferred calls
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
	Limit    // sets how many of the receiver's goroutines can run at once

	Background  // returns a context that never ends
	WithValue   // returns a context that ends with its parent
	WithCancel  // and also when the second result is called
	WithTimeout // and also by itself
	ContextDone
	ContextErr

	AtomicLoad
	AtomicStore
	AtomicUpdate // writes, and returns something that depends on the old value

	MapLoad   // returns the receiver's entry for a key
	MapStore  // sets the entry to the last argument, and may return the old one
	MapDelete // removes entries, and may return the old one
	MapRange  // passes each entry to its function
)

// A Summary is what a function does, as far as its callers need to know.
// Parameters are numbered from zero, and the receiver counts as the first.
type Summary struct {
	Effect Effect
	// Start is set if the call leaves something running.
	Start *Start
	// Blocks is set if the call does not return, unless it fails, until it is told to.
	Blocks *Blocks
	// Repeats is set if the functions that the call is given are called again and again.
	Repeats bool
	// Stream is set if the result is a channel that carries values and then gets closed.
	Stream bool
	// Borrows lists the parameters that could be stopped, and that the call neither stops nor passes on.
	Borrows []int
}

// Blocks says what makes a blocking call return. The zero value means that nothing does.
type Blocks struct {
	// Bound is set if the call returns when its context or stop channel ends.
	Bound bool
	// Stops names the methods of the receiver that make it return.
	Stops []string
	// Serves is set if the call is the receiver's work, and does not merely wait for some.
	Serves bool
}

// The values of Start.Result that are not results.
const (
	Receiver = -1 // the method starts its own receiver
	NoHandle = -2 // the caller gets nothing with which to stop the work
)

// A Start is background work that a call leaves running.
type Start struct {
	// Result is the index of the result that stands for the work, Receiver or NoHandle.
	Result int
	// Stops names the methods that end the work. It is empty if the result is the function to call,
	// or if the handle only serves to be passed back to the library.
	Stops []string
	// Bound is set if the work also ends with a context or stop channel among the arguments, or in their options.
	Bound bool
	// Shared is set if the work belongs to the receiver and ends with it, so that it matters only if it piles up.
	Shared bool
	// Needs, if set, names the options or fields of which one must be given for anything to start.
	Needs []string
	// Unless names the option or field with which nothing starts.
	Unless string
	// AwaitedBy names a method of the receiver that waits for the work to end, and does nothing to end it.
	AwaitedBy string
	// Taught is set if a pair directive says all this. That overrules the tables.
	Taught bool
	// Origin says where an imported function starts the work, as FILE:LINE. It is empty in the tables.
	Origin string
}

// IsZero reports whether the summary says nothing.
func (s Summary) IsZero() bool {
	return s.Effect == Opaque && s.Start == nil && s.Blocks == nil && !s.Repeats && !s.Stream && len(s.Borrows) == 0
}

// IsHarmless reports whether a call neither blocks, nor keeps an argument, nor cleans anything up.
func (e Effect) IsHarmless() bool { return e == Harmless || e == NewError || e == Wrap }
