package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// plant makes dir a copy of tree with the edits made. Files that are not edited are hard links.
func plant(tree, dir string, edits []edit) error {
	if err := linkTree(tree, dir); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for file, edits := range groups(edits, func(e edit) string { return e.File }) {
		original, err := root.ReadFile(file)
		if err != nil {
			return err
		}
		edited, err := applyEdits(original, edits)
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		// Writing through the link would change the tree.
		if err := root.Remove(file); err != nil {
			return err
		}
		if err := root.WriteFile(file, edited, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func linkTree(tree, dir string) error {
	return fs.WalkDir(os.DirFS(tree), ".", func(name string, entry fs.DirEntry, err error) error {
		from, to := filepath.Join(tree, name), filepath.Join(dir, name)
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(to, 0o755)
		case entry.Type() == fs.ModeSymlink:
			target, err := os.Readlink(from)
			if err != nil {
				return err
			}
			return os.Symlink(target, to)
		}
		return os.Link(from, to)
	})
}

// applyEdits keeps the number of every line, so that findings elsewhere stay the same.
func applyEdits(original []byte, edits []edit) ([]byte, error) {
	lines := bytes.Split(original, []byte("\n"))
	for _, e := range edits {
		if e.End > len(lines) {
			return nil, fmt.Errorf("it has no line %d", e.End)
		}
		var text []byte
		for _, p := range e.Parts {
			if p.Length > len(original)-p.Offset {
				return nil, fmt.Errorf("a part at offset %d ends beyond its %d bytes", p.Offset, len(original))
			}
			text = slices.Concat(text, []byte(p.Text), original[p.Offset:p.Offset+p.Length])
		}
		replacement := bytes.Split(text, []byte("\n"))
		replaced := lines[e.Start-1 : e.End]
		if len(replacement) > len(replaced) {
			return nil, fmt.Errorf("the edit at line %d has more lines than it replaces", e.Start)
		}
		clear(replaced)
		copy(replaced, replacement)
	}
	return bytes.Join(lines, []byte("\n")), nil
}
