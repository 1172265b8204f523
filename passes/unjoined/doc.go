// Package unjoined defines the rule of that name.
//
// # Analyzer unjoined
//
// unjoined: report a Start or Stop that returns before its goroutines have finished
package unjoined
