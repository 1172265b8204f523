package cli

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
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

// buildID returns the hash of the binary, which tells builds of one version apart.
func buildID() ([]byte, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	binary, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = binary.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, binary)
	return hash.Sum(nil), err
}
