// Package stuckwait defines the rule of that name.
//
// # Analyzer stuckwait
//
// stuckwait: report a receive or Wait that nothing ends on some path
//
// A receive or a Wait blocks forever if the goroutine that should end it can leave
// without doing so:
//
//	func RunAll(jobs []func() error, succeeded func()) {
//		var wg sync.WaitGroup
//		for _, job := range jobs {
//			wg.Add(1)
//			go func() {
//				if err := job(); err != nil {
//					return
//				}
//				succeeded()
//				wg.Done()
//			}()
//		}
//		wg.Wait()
//		// ^ wait for wg can block forever: the goroutine in RunAll returns on an error without calling Done
//	}
//
// The fix defers the call:
//
//	func RunAll(jobs []func() error, succeeded func()) {
//		var wg sync.WaitGroup
//		for _, job := range jobs {
//			wg.Add(1)
//			go func() {
//				defer wg.Done()
//				if err := job(); err != nil {
//					return
//				}
//				succeeded()
//			}()
//		}
//		wg.Wait()
//	}
//
// Also reported:
//   - an Add whose goroutine never calls Done, or is not started on one path
//   - a Wait for goroutines that are told to end only after it, or by one of them
//   - a receive whose only sender or closer can return first, or is not always
//     started
//   - a request that its server can pass over without a reply
//   - a receive, select or range that nothing ends, and a stop method that therefore
//     always waits until its deadline
//   - a producer that hands out a channel, and closes it on some ways out only
//   - a goroutine that waits on a timer or ticker as if Stop closed its channel
//   - a loop with no way out, in a type that has a stop method
//
// Only with -strict:
//   - a receive that blocks only if a caller makes it after a stop
//   - a stuck goroutine that nobody waits for, in test code or once in a process
//
// The rule stays silent for a select that has another way out or is a worker's
// loop, if code out of sight or a second goroutine may end the wait, if the waiter
// learns of the failure in another way, if the path that skips the duty ends the
// process, or if the wait is meant to last, as in a Run whose type has no stop.
//
// No fix of this rule is safe: the waiter goes on as if the work were done.
// Deferring a Done assumes that it may. Deferring a close, or adding one before a
// failing return or where the goroutine is not started, assumes that no reader takes
// the close for success. None is offered if the close plainly stands for success, or
// if a missing reply would have to be invented.
package stuckwait
