package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

const symlinkMode = "120000"

// A blob is one file of a commit.
type blob struct{ mode, hash, path string }

// unpack makes tree hold the files of a commit, unless it exists already.
// It reads the objects directly: a checkout would run filters, which may download,
// and git archive omits export-ignore files and gives up at the first missing one.
func (c clone) unpack(ctx context.Context, commit, tree string) error {
	if _, err := os.Stat(tree); err == nil {
		return nil
	}
	blobs, err := c.blobs(ctx, commit)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(tree), 0o755); err != nil {
		return err
	}
	// The tree gets its name last, so that an interrupted run leaves no half of one to be reused.
	partial, err := os.MkdirTemp(filepath.Dir(tree), "partial-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(partial) }()
	if err := c.writeBlobs(ctx, blobs, partial); err != nil {
		return err
	}
	return os.Rename(partial, tree)
}

func (c clone) blobs(ctx context.Context, commit string) ([]blob, error) {
	listing, err := output(c.git(ctx, "ls-tree", "-r", "-z", commit))
	if err != nil {
		return nil, err
	}
	var blobs []blob
	for entry := range strings.SplitSeq(string(listing), "\x00") {
		head, name, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(head); len(fields) == 3 && fields[1] == "blob" {
			blobs = append(blobs, blob{fields[0], fields[2], name})
		}
	}
	return blobs, nil
}

func (c clone) writeBlobs(ctx context.Context, blobs []blob, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()

	var hashes, stderr bytes.Buffer
	for _, b := range blobs {
		fmt.Fprintln(&hashes, b.hash)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd := c.git(ctx, "cat-file", "--batch")
	cmd.Stdin, cmd.Stderr = &hashes, &stderr
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	objects := bufio.NewReader(pipe)
	for _, b := range blobs {
		if err := writeBlob(root, b, objects); err != nil {
			cancel()
			_ = cmd.Wait() // it was just killed
			return fmt.Errorf("unpacking %s: %w\n%s", b.path, err, bytes.TrimSpace(stderr.Bytes()))
		}
	}
	return cmd.Wait()
}

// writeBlob stores the next answer of git cat-file --batch.
func writeBlob(root *os.Root, b blob, objects *bufio.Reader) error {
	header, err := objects.ReadString('\n')
	if err != nil {
		return err
	}
	header = strings.TrimSpace(header)
	last := header[strings.LastIndex(header, " ")+1:]
	if last == "missing" {
		// Clones often leave out large data files. Leaving out source would change the findings.
		if path.Ext(b.path) == ".go" {
			return errors.New("the clone lacks this source file")
		}
		return nil
	}
	size, err := strconv.Atoi(last)
	if err != nil {
		return fmt.Errorf("git cat-file answered %q", header)
	}
	content := make([]byte, size+len("\n"))
	if _, err := io.ReadFull(objects, content); err != nil {
		return err
	}
	if err := root.MkdirAll(path.Dir(b.path), 0o755); err != nil {
		return err
	}
	if b.mode == symlinkMode {
		return root.Symlink(string(content[:size]), b.path)
	}
	return root.WriteFile(b.path, content[:size], 0o644)
}
