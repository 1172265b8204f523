// Package lockedwait defines the rule of that name.
//
// # Analyzer lockedwait
//
// lockedwait: report a wait under a mutex that the other side needs first
//
// A wait with a mutex held never ends if the goroutine that would end it needs the
// same mutex first:
//
//	func Sum(jobs []func() int) int {
//		var mu sync.Mutex
//		var wg sync.WaitGroup
//		sum := 0
//		for _, job := range jobs {
//			wg.Go(func() {
//				n := job()
//				mu.Lock()
//				sum += n
//				mu.Unlock()
//			})
//		}
//		mu.Lock()
//		defer mu.Unlock()
//		wg.Wait()
//		// ^ wait for wg can deadlock: mu is held, and the goroutine in Sum needs it first
//		return sum
//	}
//
// The fix takes the wait out of the critical section:
//
//	func Sum(jobs []func() int) int {
//		var mu sync.Mutex
//		var wg sync.WaitGroup
//		sum := 0
//		for _, job := range jobs {
//			wg.Go(func() {
//				n := job()
//				mu.Lock()
//				sum += n
//				mu.Unlock()
//			})
//		}
//		wg.Wait()
//		mu.Lock()
//		defer mu.Unlock()
//		return sum
//	}
//
// Also reported:
//   - a receive or range, when every sender and closer needs the mutex first
//   - a send, when every reader needs the mutex before its next receive
//   - any of these in a callee or a defer, with a read lock that a writer needs, or
//     in a select whose only other way out is a context
//   - a wait for a goroutine that in turn waits for one which needs the mutex
//
// The -strict flag adds nothing to this rule.
//
// The rule stays silent if both sides only read-lock, if the mutexes may belong to
// different values, if the wait has a timer or a default, if the buffer is sure to
// have room or holds over 10,000 values, if another goroutine gives the lock back,
// or if a flag or a count may show that the other side no longer needs the lock.
//
// No fix of this rule is safe. Each moves the wait out of the critical section that
// it begins or ends, and assumes that no other holder of the lock must be kept out
// until the wait is over. None is offered for a wait in the middle of the section or
// in a callee, if two mutexes are held, or if the lock protects what is waited for,
// or is all that keeps an Add from racing with the Wait.
package lockedwait
