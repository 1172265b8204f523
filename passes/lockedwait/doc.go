// Package lockedwait defines the rule of that name.
//
// # Analyzer lockedwait
//
// lockedwait: report a wait under a mutex that the other side needs first
package lockedwait
