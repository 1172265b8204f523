// Package racyselect defines the rule of that name.
//
// # Analyzer racyselect
//
// racyselect: report a select whose random choice between a send and Done matters
package racyselect
