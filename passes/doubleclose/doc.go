// Package doubleclose defines the rule of that name.
//
// # Analyzer doubleclose
//
// doubleclose: report a close of a channel that may already be closed
package doubleclose
