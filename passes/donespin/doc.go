// Package donespin defines the rule of that name.
//
// # Analyzer donespin
//
// donespin: report a loop that spins once a context ends or a channel closes
//
// A context that has ended, like a closed channel, is ready for ever. A loop that
// goes round again after receiving from it no longer waits, and burns a core:
//
//	func Work(ctx context.Context, jobs <-chan func()) {
//		for {
//			select {
//			case job := <-jobs:
//				job()
//			case <-ctx.Done():
//				// ^ loop goes on once ctx.Done() is ready: break leaves only the select
//				break
//			}
//		}
//	}
//
// The fix leaves the loop:
//
//	func Work(ctx context.Context, jobs <-chan func()) {
//		for {
//			select {
//			case job := <-jobs:
//				job()
//			case <-ctx.Done():
//				return
//			}
//		}
//	}
//
// Also reported:
//   - a Done arm that only logs, continues, or returns from an inner function
//   - a loop that takes the zero values of a closed channel for messages
//   - a call that passes a channel which gets closed to such a loop in another package
//
// With -strict, also: a loop that would spin on a channel whose close is out of
// sight, because it is an exported field or comes from a call that takes a context;
// and a loop that spins on purpose until its ticker's next tick.
//
// The rule stays silent if the loop is bounded, if it waits for something else or
// leaves on the next round, if the channel is replaced or set to nil, or if its
// closer also fires a signal on which another arm leaves.
//
// No fix of this rule is safe. Each assumes one of two things:
//   - that the loop has nothing left to do: the fix returns, or breaks out with a
//     label. A function that succeeds in another way returns an error when its input
//     closes.
//   - that the loop is meant to go on: the fix sets the arm's channel to nil. It is
//     chosen if the loop drains its input, awaits something that it has asked to
//     stop, or has other work.
//
// None is offered if a result would have to be invented, if leaving could harm
// another goroutine and nothing else ends the loop, or for a loop in another
// package.
package donespin
