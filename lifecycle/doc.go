// Package lifecycle starts the long-running parts of a program in order,
// watches them, and stops them in reverse order within a deadline.
//
// A [Runnable] is anything with a blocking Start(ctx) method. Add each to a
// [Manager] under a name, and call [Manager.Start]:
//
//	Pending ── Start ──▶ Starting ── all are ready ──▶ Running
//	                        │                             │
//	                        └─ cancellation or a failure ─┤
//	                                                      ▼
//	     Stopped ◀── all returned, or the deadline ── Stopping
//
// Runnables are grouped into phases ([InPhase]). A phase starts when every
// earlier one is ready, and is cancelled when every later one has returned.
// Start then runs the cleanups and returns every error that was raised.
//
// There is no leader election, restart, signal handling or dependency
// injection here. The guarantees are listed in docs/runtime.md.
package lifecycle
