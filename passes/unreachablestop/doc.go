// Package unreachablestop defines the rule of that name.
//
// # Analyzer unreachablestop
//
// unreachablestop: report a start whose stop cannot be reached
package unreachablestop
