// Lifecyclelint finds goroutines that can get stuck, panic or outlive their owner.
//
// Usage:
//
//	lifecyclelint [flags] [packages]
//	lifecyclelint explain FILE
//	lifecyclelint help [RULE | explain]
//	go vet -vettool=$(which lifecyclelint) [packages]
//
// The exit status is 0 if the code is clean, 1 if there are findings, and 2 if
// the job could not be done. "lifecyclelint help" lists the rules and flags.
package main

import (
	"os"

	"github.com/lifecyclelint/lifecyclelint/internal/cli"
	"github.com/lifecyclelint/lifecyclelint/passes"
)

func main() {
	if cli.CalledByVet(os.Args[1:]) {
		os.Exit(cli.Vet(passes.New))
	}
	os.Exit(cli.Main(passes.New))
}
