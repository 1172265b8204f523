// Package stuckwait defines the rule of that name.
//
// # Analyzer stuckwait
//
// stuckwait: report a receive or Wait that nothing ends on some path
package stuckwait
