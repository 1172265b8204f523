// Package unreachablestop defines the rule of that name.
//
// # Analyzer unreachablestop
//
// unreachablestop: report a start whose stop cannot be reached
//
// Work that runs in the background leaks if nothing can stop it:
//
//	func Build(compile func() error, tick func()) error {
//		quit := make(chan struct{})
//		go showProgress(quit, tick)
//		// ^ showProgress runs until quit is closed, but Build can return without closing it
//		if err := compile(); err != nil {
//			return err
//		}
//		close(quit)
//		return nil
//	}
//
//	func showProgress(quit <-chan struct{}, tick func()) {
//		for {
//			select {
//			case <-quit:
//				return
//			case <-time.After(time.Second):
//				tick()
//			}
//		}
//	}
//
// The fix defers the stop:
//
//	func Build(compile func() error, tick func()) error {
//		quit := make(chan struct{})
//		defer close(quit)
//		go showProgress(quit, tick)
//		if err := compile(); err != nil {
//			return err
//		}
//		return nil
//	}
//
// The rule also follows handles: what is returned by a constructor that starts a
// goroutine, by a known library (event broadcasters, work queues, watches, sql.DB,
// gRPC connections and others), or by the START of a lifecyclelint:pair directive.
// Also reported:
//   - a handle that is never stopped, or not on one path or one way round a loop
//   - a handle in a field or a map that nothing stops, or that is overwritten or
//     removed
//   - a stop channel that nothing closes, or a context that nothing cancels
//   - a goroutine with no way to stop
//   - work that is started again and again, on a signal that outlasts each start
//   - a stop that comes only after a call which waits for the work to end
//   - a deferred stop in a function that does not return when it is cancelled
//
// A leak is a default finding if a loop, a handler, a Reconcile or a callback
// repeats it. It is one too if nothing uses the work any more, or if another path
// or its owner's stop shows that it is meant to be stopped, unless it is known to
// happen once.
//
// Only with -strict:
//   - a leak that happens once in a process, as in main, init or a package under cmd
//   - work that is still in use, and that nothing in sight repeats. A caller that
//     does repeat it gets a default finding, also in another package.
//   - an early return that drops what only its own Run stops
//   - a leak in test code
//
// The rule stays silent once a handle is returned, sent, or given to code that may
// stop it, if its stop is scheduled on a context or a timer, and once its results
// have run out or its Done channel has fired. It leaves a cancel function that one
// path skips to go vet's lostcancel. It does not ask for timers and tickers to be
// stopped, since Go collects them.
//
// One fix is safe: stopping a handle where its function fails, with a defer or
// before each return. That takes a handle that nothing else has used, a stop that
// only gives a signal, and goroutines that share no channel or package variable and
// have nothing to finish. The others rest on an assumption:
//   - A deferred stop or close assumes that the work is not meant to outlive its
//     function.
//   - A stop in the owner's stop method assumes that the part can be stopped at that
//     point, and never calls that method itself.
//   - A stop before a field or map entry is replaced or removed assumes that nothing
//     still uses the old value.
//
// None is offered if the work plainly outlives its function, if the stop needs
// arguments, if it could panic on a second call, or if it could deadlock on a lock
// that is held.
package unreachablestop
