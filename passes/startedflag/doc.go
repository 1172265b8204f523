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
// variable with a name like started. Also reported:
//   - a flag that a method with a value receiver sets on its copy
//   - a flag that only the new goroutine sets, too late for a second call
//   - a flag that one path starts the work without setting
//   - a start that refuses a second call, but sets its flag only after the work
//
// The -strict flag adds nothing to this rule.
//
// The rule stays silent for options and test hooks, for a flag that code out of
// sight may write, and for one that says that the work is ready, not that it has
// begun.
//
// Other fixes turn an atomic load into a CompareAndSwap, move the write out of
// the goroutine, or give the method a pointer receiver. None is offered if it is
// unclear what to write or which method should write it, if the write would add
// a data race, for a package variable, or for a flag that is set only after the work.
package startedflag
