// Package racyselect defines the rule of that name.
//
// # Analyzer racyselect
//
// racyselect: report a select whose random choice between a send and Done matters
//
// When several arms of a select are ready, Go picks one at random. A Done arm
// beside a send can therefore throw away an error that a reader still wants:
//
//	func Run(ctx context.Context, work func() error) error {
//		result := make(chan error, 1)
//		go func() {
//			defer close(result)
//			select {
//			case result <- work():
//				// ^ select drops an error at random once ctx.Done() is ready, though Run still reads result
//			case <-ctx.Done():
//			}
//		}()
//		return <-result
//	}
//
// The fix drops the Done arm, and adds a slot if the send needs one:
//
//	func Run(ctx context.Context, work func() error) error {
//		result := make(chan error, 1)
//		go func() {
//			defer close(result)
//			result <- work()
//		}()
//		return <-result
//	}
//
// Also reported:
//   - a goroutine's only result, or a value that its reader counts on, dropped in the
//     same way
//   - a value queued in a buffer, and so accepted, after its owner has stopped
//   - a semaphore acquired after its owner has stopped, or in spite of a test of the
//     signal before the select, so that the work goes ahead
//
// Only with -strict:
//   - any other semaphore acquired after the caller's context has ended
//   - a value queued by a function that returns nothing, or then waits for a reply
//   - any finding in test code
//
// The rule stays silent if the reader looks at the same signal or is out of sight,
// if the send is one of a stream, if the value is stored, returned or sent again,
// or if the signal or a flag of its closer is tested after the send. For a queue, a
// test before the select is enough.
//
// These fixes are safe, since they make a choice that the select could always have
// made:
//   - dropping the Done arm, where every send has a slot or the reader has nothing
//     to wait for on its way
//   - testing the signal before a select whose operands have no effect
//
// Dropping the arm and adding a buffer assumes that the sender may go on before its
// value is read. Testing the signal after a semaphore is acquired assumes that only
// the holder of a slot frees it. No fix is offered if the Done arm does more than
// give up, or if the send could block forever without that arm.
package racyselect
