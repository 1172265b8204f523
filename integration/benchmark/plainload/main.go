// Plainload parses and type-checks packages and all their dependencies, and does nothing else.
package main

import (
	"flag"
	"fmt"
	"os"

	"golang.org/x/tools/go/packages"
)

func main() {
	tests := flag.Bool("test", false, "load test files too")
	flag.Parse()
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax, Tests: *tests}, flag.Args()...)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	if err != nil || packages.PrintErrors(loaded) > 0 {
		os.Exit(2)
	}
}
