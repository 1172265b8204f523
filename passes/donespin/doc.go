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
//   - a call that passes a channel which gets closed to such a loop in another
//     package
//
// Only with -strict:
//   - a loop that would spin if code out of sight closed its channel: an exported
//     field, or the result of a call that takes a context. It is a default finding if
//     the loop tests ok, or an outer loop opens the channel again.
//   - a loop that spins only until its ticker's next tick
//
// The rule stays silent if the loop is bounded, if it waits for something else or
// leaves on the next round, if the channel is replaced or set to nil, if another
// arm that leaves is ready by then too, or if a caller's channel may carry ticks
// and never be closed.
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
