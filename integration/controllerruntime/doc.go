// Package controllerruntime holds the tests that need the real
// controller-runtime and client-go: the lifecycle runtime nested with theirs,
// compared with its peers, and the linter's knowledge of client-go.
// It is a module of its own to keep those dependencies out of the linter's.
package controllerruntime
