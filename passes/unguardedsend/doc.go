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
//   - a reply to a requester that can give up
//   - a reader loop that ends on an error and tells nobody
//   - a reader that waits for the senders before it reads
//   - an unbuffered send to a loop that its owner can stop, or that other senders
//     expect to be gone
//   - a send in a select whose other arm does not fire when the reader leaves
//   - a loop that abandons a channel which another package's goroutine feeds
//   - a stream that is handed out, whose goroutine heeds a context or a stop channel,
//     but not while it sends
//   - a Kubernetes watch, or a wrapper of another stream, whose Stop cannot release
//     its goroutine from a send
//
// Only with -strict:
//   - any other send that blocks only if a caller makes it after the reader has left,
//     or only once a roomy buffer has filled
//   - any other type whose stop method cannot release the goroutine that feeds its
//     consumers
//   - a goroutine that is left behind in test code, once in a process, or as the
//     process ends
//
// The rule stays silent if a slot or a reader is there for every send, if the size
// of the buffer is not known, if the reader drains the channel as it leaves, or,
// apart from the streams above, if code out of sight may receive.
//
// A buffer is safe if each send is the last thing that its goroutine does, apart
// from closing the channel or counting down a group that only the reader or the
// closer waits for; if nothing else depends on the buffer's size; and if that size
// is small or is the length of a collection. Any other buffer assumes what is
// missing, most often that the sender may go on before its value is read.
//
// Where the sends cannot be counted, the fix puts the send in a select with the
// signal on which the reader leaves. A goroutine that returns on that signal in
// another place gets the same arm, also where it feeds a channel that is handed
// out. Both assume that the value is of no use by then.
//
// No buffer is offered if the sender plainly relies on the handshake. No select is
// offered unless the readers in sight all leave on one signal that the sender can
// name, and a return there skips no other work. Unless the sender has such an arm
// already, the return must not pass for the end of the input either.
package unguardedsend
