// Package summary carries what a function does across the border of its package.
//
// A summary is the function itself, reduced to its lifecycle operations and written
// as Go source that names nothing but other declarations of its Library. Export writes
// it from SSA form. Compile turns the summaries that a package names back into SSA
// functions, its stand-ins, which the rest of the model follows like local code.
//
// In a summary every function is a plain one that takes its receiver first, every
// interface is empty, nothing is generic, and every name is an ID. That makes it easy
// to write source that compiles. Compile restores names, receivers and fields afterwards.
package summary
