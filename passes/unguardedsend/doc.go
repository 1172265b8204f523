// Package unguardedsend defines the rule of that name.
//
// # Analyzer unguardedsend
//
// unguardedsend: report a send that can be left without a receiver
package unguardedsend
