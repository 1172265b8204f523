package patch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/lifecyclelint/lifecyclelint/internal/atomicfile"
)

// Write replaces the files and returns how many it replaced. Everything that can
// be checked is checked first, so on an error that number is nearly always zero.
// Once the first file is replaced, a cancelled ctx no longer stops the rest.
func (p *Plan) Write(ctx context.Context) (written int, err error) {
	var pendings []*atomicfile.Pending
	defer func() {
		for _, pending := range pendings {
			pending.Discard()
		}
	}()
	for _, file := range p.Files {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		pending, err := atomicfile.Prepare(file.Path, file.New)
		if err != nil {
			return 0, err
		}
		pendings = append(pendings, pending)
	}
	for _, file := range p.Files {
		current, err := os.ReadFile(file.Path)
		if err != nil {
			return 0, err
		}
		if string(current) != file.Old {
			return 0, errChanged(file.Path)
		}
	}
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	for i, pending := range pendings {
		if err := pending.Commit(); err != nil {
			return i, err
		}
	}
	return len(pendings), nil
}

func errChanged(path string) error {
	return fmt.Errorf("%s changed while it was being analysed", path)
}

// Diff returns the plan as a patch for git apply, with paths relative to root.
func (p *Plan) Diff(root string) (string, error) {
	var patch strings.Builder
	for _, file := range p.Files {
		relative, err := filepath.Rel(root, file.Path)
		if err != nil {
			return "", err
		}
		from, to := gitName("a/"+filepath.ToSlash(relative)), gitName("b/"+filepath.ToSlash(relative))
		fmt.Fprintf(&patch, "diff --git %s %s\n%s", from, to, udiff.Unified(from, to, file.Old, file.New))
	}
	return patch.String(), nil
}

// gitName quotes a path, if it needs it, the way that git does.
func gitName(path string) string {
	special := func(r rune) bool { return r <= ' ' || r == '"' || r == '\\' || r == 0x7f }
	if !strings.ContainsFunc(path, special) {
		return path
	}
	quoted := []byte{'"'}
	for _, b := range []byte(path) {
		if b != ' ' && special(rune(b)) {
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(quoted) + `"`
}
