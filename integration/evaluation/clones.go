package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A revision is a commit of a named repository.
type revision struct{ repository, commit string }

// A clone is the path of a git directory. It is only ever read.
type clone string

func folderName(repository string) string { return strings.ReplaceAll(repository, "/", "+") }

// findClones returns the clone of each repository, or names every clone and commit that is missing.
func findClones(ctx context.Context, dir string, needed []revision) (map[string]clone, error) {
	if len(needed) == 0 {
		return nil, nil
	}
	if dir == "" {
		return nil, errors.New("name the folder of clones with -clones or $CLONES")
	}
	if _, err := exec.LookPath("git"); err != nil {
		return nil, err
	}
	clones := map[string]clone{}
	var missing []string
	for _, r := range needed {
		folder := filepath.Join(dir, folderName(r.repository))
		c, searched := clones[r.repository]
		if !searched {
			c = cloneIn(ctx, folder)
			clones[r.repository] = c
		}
		if c == "" {
			missing = append(missing, fmt.Sprintf("%s: no clone at %s or %s", r.repository, folder, filepath.Join(folder, "repo")))
		} else if c.git(ctx, "cat-file", "-e", r.commit+"^{commit}").Run() != nil {
			missing = append(missing, fmt.Sprintf("%s: %s lacks commit %s", r.repository, c, r.commit))
		}
	}
	if len(missing) > 0 {
		slices.Sort(missing)
		return nil, fmt.Errorf("supply these, or leave them out with -only:\n\t%s", strings.Join(slices.Compact(missing), "\n\t"))
	}
	return clones, nil
}

// cloneIn returns the git directory of a plain or bare clone at folder or folder/repo, or "".
func cloneIn(ctx context.Context, folder string) clone {
	for _, candidate := range []string{".git", ".", "repo/.git", "repo"} {
		if c := clone(filepath.Join(folder, candidate)); c.git(ctx, "rev-parse", "--git-dir").Run() == nil {
			return c
		}
	}
	return ""
}

func (c clone) git(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--git-dir", string(c)}, args...)...)
	// A partial clone would fetch the objects that it lacks. Git before 2.45 knows only the second setting.
	cmd.Env = append(os.Environ(), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=")
	return cmd
}

// output runs a command, and puts what it wrote to stderr into the error.
func output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, bytes.TrimSpace(exit.Stderr))
	}
	return out, err
}
