// Package startedflag defines the rule of that name.
//
// # Analyzer startedflag
//
// startedflag: report a lifecycle flag that is tested but not written
//
// A guard against a second start, or against use after a stop, does nothing
// unless its flag is written:
//
//	type Server struct {
//		mu      sync.Mutex
//		started bool
//	}
//
//	func (s *Server) Start(serve func()) error {
//		s.mu.Lock()
//		defer s.mu.Unlock()
//		if s.started {
//			// ^ started is tested but never set, so a second call of Start starts the work again
//			return errors.New("already started")
//		}
//		go serve()
//		return nil
//	}
//
// The fix sets the flag under the guard's lock, after whatever can still fail:
//
//	type Server struct {
//		mu      sync.Mutex
//		started bool
//	}
//
//	func (s *Server) Start(serve func()) error {
//		s.mu.Lock()
//		defer s.mu.Unlock()
//		if s.started {
//			return errors.New("already started")
//		}
//		s.started = true
//		go serve()
//		return nil
//	}
//
// A flag is a bool, an atomic or an enumerated state: a private field, or a package
// variable that has a name like started or is tested under the package's lock.
// Also reported:
//   - a flag that is set on a copy: a value receiver, or an element of a collection
//   - a flag that is set from the start, and that the close behind it never clears
//   - a flag that only the new goroutine sets, too late for a second call
//   - a flag that one path starts the work without setting
//   - a start that refuses a second call, but sets its flag only after the work
//
// Only with -strict: any finding in test code.
//
// The rule stays silent for options and test hooks, for a flag that code out of
// sight may write, and for one that says that the work is ready, not that it has
// begun. A flag that is set late or on some paths only is not reported if another
// flag, a Once or a lock does its job.
//
// No fix of this rule is safe, since each turns away calls that get through today:
//   - Setting the flag, or turning an atomic load into a CompareAndSwap, assumes
//     that no caller counts on a second call. The write comes after whatever can
//     fail, and a stop method clears it if the owner can be started again.
//   - Correcting a write that sets another guard's flag assumes that it is a slip.
//   - Moving the write out of the goroutine assumes that the flag does not mean
//     "ready".
//   - A pointer receiver assumes that no other package uses the type by value.
//
// None is offered if it is unclear what to write or which method should write it, if
// the write would add a data race or refuse a restart, if other readers could then
// see it too early, for a package variable or an element, or for a flag that is set
// only after the work.
package startedflag
