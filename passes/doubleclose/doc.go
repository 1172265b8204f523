// Package doubleclose defines the rule of that name.
//
// # Analyzer doubleclose
//
// doubleclose: report a close of a channel that may already be closed
//
// Closing a closed channel panics:
//
//	func Alarm(readings <-chan int) <-chan struct{} {
//		hot := make(chan struct{})
//		for reading := range readings {
//			if reading > 99 {
//				close(hot)
//				// ^ close of hot can panic: the loop can come round to it again
//			}
//		}
//		return hot
//	}
//
// The fix puts every close of the signal behind one Once:
//
//	func Alarm(readings <-chan int) <-chan struct{} {
//		hot := make(chan struct{})
//		closeHot := sync.OnceFunc(func() { close(hot) })
//		for reading := range readings {
//			if reading > 99 {
//				closeHot()
//			}
//		}
//		return hot
//	}
//
// Also reported:
//   - two closes on one path, deferred or in a callee
//   - a close in each of several goroutines, or in both a worker and its stop method
//   - a close in a handler or a callback that runs again and again
//   - a method that sets a flag without testing it, or tests one without setting it
//   - a closer that ignores the flag which another closer tests
//   - a stop function that closes outside its Once, or two closes under different
//     Onces
//   - a loop that closes the channels of a map, and leaves them for another closer
//   - a check that two concurrent callers can both pass, such as an atomic load
//   - a start that can run again, when the channel is made only once
//   - an unguarded close in the Stop of a Kubernetes watch, which may be called twice
//
// Only with -strict:
//   - any other exported method that closes a field again if it is called twice
//   - a check with no lock, where nothing shows that calls are concurrent
//
// The rule stays silent if the closes share a Once, a CompareAndSwap or a flag
// under a lock, if the channel is replaced or taken out of its owner in between, or
// if the panic is recovered. Nor does it report a second Start of a runnable, or
// calls of two different methods that nothing in sight makes or invites.
//
// These fixes are safe, since they skip only a close that would panic:
//   - a Once around the closes, unless each is followed by work, which could then be
//     done twice
//   - removing a close that a deferred one follows at once
//   - returning early on the flag that the method already sets, if every call gets
//     to the close without calling anything unknown
//
// Where those conditions fail, or the code recovers from the panic, the fix is
// unsafe and names the one that it assumes. Taking a closed channel out of its map
// assumes that nothing looks for it there.
//
// No Once is offered if the close may mean that the last of several goroutines is
// done, if a restart needs a new channel, if the function does something else that
// works only once, or if the struct cannot take another field.
package doubleclose
