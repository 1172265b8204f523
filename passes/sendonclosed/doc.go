// Package sendonclosed defines the rule of that name.
//
// # Analyzer sendonclosed
//
// sendonclosed: report a send that is not ordered before a close of its channel
package sendonclosed
