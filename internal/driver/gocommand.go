package driver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A toolchain describes the go command that is on PATH.
type toolchain struct{ GOARCH, GOVERSION, GOMOD, GOWORK, GOMODCACHE, GOROOT, GOFLAGS string }

func (s *session) readToolchain(ctx context.Context) error {
	if work := os.Getenv("GOWORK"); filepath.IsAbs(work) {
		s.env = append(s.env, "GOWORK="+respell(s.Dir, work))
	}
	out, err := s.goCommand(ctx, nil,
		"env", "-json", "GOARCH", "GOVERSION", "GOMOD", "GOWORK", "GOMODCACHE", "GOROOT", "GOFLAGS")
	if err != nil {
		return err
	}
	return json.Unmarshal(out, &s.toolchain)
}

// leaveForeignWorkspace turns off a go.work that does not use the module, as the go command would refuse to load it.
func (s *session) leaveForeignWorkspace(ctx context.Context) error {
	if !filepath.IsAbs(s.toolchain.GOWORK) {
		return nil
	}
	out, err := s.goCommand(ctx, nil, "list", "-m", "-f", "{{.Dir}}")
	if err == nil && !slices.Contains(strings.Split(string(out), "\n"), moduleOf(s.Dir)) {
		s.env, s.toolchain.GOWORK = append(s.env, "GOWORK=off"), "off"
	}
	return err
}

func (s *session) goCommand(ctx context.Context, env []string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = s.Dir
	cmd.Env = slices.Concat(cmd.Environ(), s.env, env)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && stderr.Len() > 0:
		return nil, errors.New(strings.TrimSpace(stderr.String()))
	case err != nil:
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	return out, nil
}
