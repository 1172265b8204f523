package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// version is the module's version, which go build derives from the commit in a checkout.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// versionLine names the Go release too, since that limits which code can be read.
func versionLine() string {
	return fmt.Sprintf("lifecyclelint %s built with %s %s/%s", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
