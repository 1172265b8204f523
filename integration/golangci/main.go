// Command golangci is the real golangci-lint with the plugin from this checkout
// linked in. It is what "golangci-lint custom" would build, without the clone.
package main

import (
	"fmt"
	"os"
	"runtime"

	"github.com/golangci/golangci-lint/v2/pkg/commands"
	"github.com/golangci/golangci-lint/v2/pkg/exitcodes"

	_ "github.com/lifecyclelint/lifecyclelint/golangci"
)

func main() {
	// With no Version, the cache is keyed by the binary's hash, so a changed rule runs again.
	if err := commands.Execute(commands.BuildInfo{GoVersion: runtime.Version()}); err != nil {
		fmt.Fprintln(os.Stderr, "golangci-lint:", err)
		os.Exit(exitcodes.Failure)
	}
}
