// Package unjoined defines the rule of that name.
//
// # Analyzer unjoined
//
// unjoined: report a Start or Stop that returns before its goroutines have finished
//
// A caller takes the return of Start or Stop to mean that the work is over, and
// may exit. A goroutine that is still cleaning up is then cut short:
//
//	func Start(ctx context.Context, store interface{ Flush() error }) {
//		go func() {
//			// ^ Start returns without waiting for the goroutine in Start, which has yet to call store.Flush
//			<-ctx.Done()
//			store.Flush()
//		}()
//		<-ctx.Done()
//	}
//
// The fix counts the goroutine in a WaitGroup, and waits for it:
//
//	func Start(ctx context.Context, store interface{ Flush() error }) {
//		var wg sync.WaitGroup
//		wg.Go(func() {
//			<-ctx.Done()
//			store.Flush()
//		})
//		<-ctx.Done()
//		wg.Wait()
//	}
//
// Cleanup is a call that can fail, a call of a function value, or one whose name
// says that it flushes, saves or releases something. Also reported:
//   - a stop method that signals such a goroutine and does not wait for it
//   - a function that returns with ListenAndServe, while Shutdown is still running
//   - a teardown of something that the goroutine may still be writing to
//   - a goroutine that announces its end, with a Done or a close that nothing waits
//     for
//   - a goroutine that is added to its WaitGroup only after it has started
//
// Only with -strict:
//   - a goroutine that has no cleanup to do, but may be in the middle of a task
//   - a close that a stop method ignores, if the goroutine calls nothing
//   - a goroutine that stops a part of its owner, with nobody waiting for it
//   - a stop that only asks, because its type hands out a Done or Closed channel
//   - any finding but a panic, in code that supports tests
//
// The rule stays silent in test files, for a goroutine with nothing to finish, for
// a function that only starts the work, and if the goroutine's end is awaited, even
// with a deadline or by a separate Wait method.
//
// No fix of this rule is safe. A join assumes that the goroutine ends while it is
// waited for, and needs no lock that a caller holds. For a stop method the fix adds
// the WaitGroup to the owner's struct. None is offered unless the goroutine cleans
// up or has something torn down under it, and looks sure to end on the signal,
// without handing its owner to a callback.
package unjoined
