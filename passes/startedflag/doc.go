// Package startedflag defines the rule of that name.
//
// # Analyzer startedflag
//
// startedflag: report a lifecycle flag that is tested but not written
package startedflag
