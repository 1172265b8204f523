// Package faults tests the linter and the lifecycle runtime against each other.
//
// That the runtime lints clean means little unless the linter would have
// spoken. So each fault that the linter exists to catch is planted in a copy
// of the runtime's source, where the right rule must report it and the
// runtime's own tests must fail.
//
// The test builds the linter in a subprocess, which go test's cache does not
// see, so run it with -count=1. To keep the copies, under DIR/_artifacts:
//
//	go test -count=1 -artifacts -outputdir DIR
package faults
