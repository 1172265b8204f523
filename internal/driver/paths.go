package driver

import (
	"cmp"
	"go/build"
	"path/filepath"
	"strings"
)

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// within reports whether path is dir or lies below it.
func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// respell resolves the symbolic links through which an absolute path leads to dir's module, or to a folder above it.
// The go command compares paths as text, and would take the two for different places.
func respell(dir, path string) string {
	top := cmp.Or(moduleOf(dir), dir)
	if within(top, path) {
		return path
	}
	for at := path; at != filepath.Dir(at); at = filepath.Dir(at) {
		if resolved, err := filepath.EvalSymlinks(at); err == nil && (within(top, resolved) || within(resolved, top)) {
			return resolved + path[len(at):]
		}
	}
	return path
}

func isPath(pattern string) bool {
	return filepath.IsAbs(pattern) || build.IsLocalImport(filepath.ToSlash(pattern))
}

// respellPattern leaves a pattern as the user wrote it, unless it leads through such a link.
func respellPattern(dir, pattern string) string {
	if path := absolute(dir, pattern); isPath(pattern) && respell(dir, path) != path {
		return respell(dir, path)
	}
	return pattern
}

// treeOf returns the directory of a pattern such as ./pkg/..., which matches all below it.
func treeOf(dir, pattern string) (string, bool) {
	tree, ok := strings.CutSuffix(filepath.ToSlash(pattern), "/...")
	return respell(dir, absolute(dir, tree)), ok && isPath(pattern)
}
