// Package donespin defines the rule of that name.
//
// # Analyzer donespin
//
// donespin: report a loop that spins once a context ends or a channel closes
package donespin
