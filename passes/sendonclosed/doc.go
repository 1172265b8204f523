// Package sendonclosed defines the rule of that name.
//
// # Analyzer sendonclosed
//
// sendonclosed: report a send that is not ordered before a close of its channel
//
// A send on a closed channel panics, even in a select. A channel may be closed
// only after all of its senders have finished:
//
//	func Collect(jobs []func() int) <-chan int {
//		results := make(chan int, len(jobs))
//		var wg sync.WaitGroup
//		for _, job := range jobs {
//			wg.Go(func() {
//				results <- job()
//				// ^ send on results can panic: Collect closes it without waiting for the sender
//			})
//		}
//		close(results)
//		wg.Wait()
//		return results
//	}
//
// The fix moves the close after the wait:
//
//	func Collect(jobs []func() int) <-chan int {
//		results := make(chan int, len(jobs))
//		var wg sync.WaitGroup
//		for _, job := range jobs {
//			wg.Go(func() {
//				results <- job()
//			})
//		}
//		wg.Wait()
//		close(results)
//		return results
//	}
//
// Also reported:
//   - a send that follows the close on one path through one goroutine
//   - a deferred close that runs while a sender is still at work
//   - a stop method that closes the channel on which its own worker sends
//   - a send to a copy of a list of subscribers, which can leave and be closed
//     meanwhile
//   - a check of a closed flag, when no lock is held from the check to the send
//   - a send under the closer's lock, with no check at all
//
// Only with -strict: a send that panics if a caller makes it during or after the
// close, where no check or lock shows that the type allows such calls.
//
// The rule stays silent if the closer first joins the senders or receives all of
// their values, if a lock orders the check and the send with the close, if the two
// may be on different channels, or if the sender recovers.
//
// A fix moves the close behind the Wait for its senders, or removes a close that no
// reader can notice. Both are safe if the channel has room for every value and only
// its closer reads it. Otherwise the first assumes that nothing in the group needs
// the close, and the second that a late sender leaves by another case. None is
// offered for a strict finding, for a channel with several closers, or if a sender
// or a reader in sight could block as a result.
package sendonclosed
