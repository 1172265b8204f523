// Package unguardedsend defines the rule of that name.
//
// # Analyzer unguardedsend
//
// unguardedsend: report a send that can be left without a receiver
//
// A send blocks until its value is received or the buffer has room. If every
// reader can leave first, the sender and all that it holds stay in memory for good:
//
//	func Fetch(ctx context.Context, load func() string) string {
//		result := make(chan string)
//		go func() {
//			result <- load()
//			// ^ send on result can block forever: Fetch returns on ctx.Done() without receiving
//		}()
//		select {
//		case s := <-result:
//			return s
//		case <-ctx.Done():
//			return ""
//		}
//	}
//
// The fix gives the channel a slot for every send:
//
//	func Fetch(ctx context.Context, load func() string) string {
//		result := make(chan string, 1)
//		go func() {
//			result <- load()
//		}()
//		select {
//		case s := <-result:
//			return s
//		case <-ctx.Done():
//			return ""
//		}
//	}
//
// Also reported:
//   - a buffer with fewer slots than there are sends
//   - a reader loop that ends on an error and tells nobody
//   - a reader that waits for the senders before it reads
//   - a send in a select whose other arm does not fire when the reader leaves
//   - a loop that abandons a channel which another package's goroutine feeds
//   - a Kubernetes watch, or a wrapper of another stream, whose Stop cannot release
//     its goroutine from a send
//
// With -strict, also: a send that blocks only if a caller makes it after a stop,
// or only once a roomy buffer has filled; any other type whose stop method cannot
// release the goroutine that feeds its consumers; a leak that happens only as the
// process ends, or on the context of a cobra command; and most leaks in tests. By
// default, a test is reported only if it can abandon a sure send and still pass.
//
// The rule stays silent if a slot or a reader is there for every send, if the
// reader drains the channel as it leaves, or if code out of sight may receive.
//
// A buffer is safe if each send is the last thing that its goroutine does, apart
// from closing the channel or counting down a group that only the reader or the
// closer waits for; if nothing else depends on the buffer's size; and if that size
// is small or is the length of a collection. Any other buffer assumes what is
// missing, most often that the sender may go on before its value is read.
//
// Where the sends cannot be counted, the fix puts the send in a select with the
// signal on which the reader leaves. That assumes that the value is of no use by
// then.
//
// No buffer is offered if the sender plainly relies on the handshake. No select is
// offered unless all readers leave on one signal that the sender can name, and a
// return there neither skips other work nor passes for the end of the input.
package unguardedsend
