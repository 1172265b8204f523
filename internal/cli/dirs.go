package cli

import (
	"fmt"
	"os"
	"path/filepath"
)

// workingDirectory returns dir as an absolute path without symbolic links,
// so that it is a prefix of the paths of the files below it.
func workingDirectory(dir string) (string, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return "", fmt.Errorf("-C: %w", err)
	}
	if !info.IsDir() {
		return "", fmt.Errorf("-C: %s is not a directory", dir)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// repositoryRoot returns the top of the git checkout that holds dir. Without git, actions/checkout
// makes no .git, so GitHub's workspace comes next, and then dir itself.
func repositoryRoot(dir string) string {
	for at := dir; ; at = filepath.Dir(at) {
		if _, err := os.Stat(filepath.Join(at, ".git")); err == nil {
			return at
		}
		if at == filepath.Dir(at) {
			break
		}
	}
	if workspace, err := filepath.EvalSymlinks(os.Getenv("GITHUB_WORKSPACE")); err == nil {
		if relative, err := filepath.Rel(workspace, dir); err == nil && filepath.IsLocal(relative) {
			return workspace
		}
	}
	return dir
}
