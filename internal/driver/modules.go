package driver

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// moduleOf returns the directory of the go.mod in or above dir, or "".
func moduleOf(dir string) string {
	for ; !isFile(filepath.Join(dir, "go.mod")); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
	return dir
}

// nestedModules returns the directories of the modules below dir that have Go files.
// Like ./..., it follows no symbolic link, and leaves out testdata, vendor, .x and _x.
func nestedModules(dir string) []string {
	var modules []string
	seen := map[string]bool{}
	// A folder that cannot be read is an error of go list's, if it lies in a module.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return nil
		}
		name, parent := entry.Name(), filepath.Dir(path)
		hidden := name[0] == '.' || name[0] == '_'
		switch {
		// A name with @ is that of a module in a module cache, and cannot be part of an import path.
		case entry.IsDir() && (hidden || name == "testdata" || name == "vendor" || strings.Contains(name, "@v")):
			return filepath.SkipDir
		case !hidden && !seen[parent] && strings.HasSuffix(name, ".go"):
			seen[parent] = true
			if module := moduleOf(parent); len(module) > len(dir) {
				modules = append(modules, module)
			}
		}
		return nil
	})
	slices.Sort(modules)
	return slices.Compact(modules)
}

// modulesLeftOut returns the modules at which the wildcards stopped, unless another pattern reached them.
func (s *session) modulesLeftOut(patterns []string) (modules []string) {
	for _, pattern := range patterns {
		if tree, ok := treeOf(s.Dir, pattern); ok {
			modules = append(modules, nestedModules(tree)...)
		}
	}
	return slices.DeleteFunc(modules, func(module string) bool { return s.modules[module] })
}
