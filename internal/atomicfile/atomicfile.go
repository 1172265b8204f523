// Package atomicfile replaces files so that a reader, or a crash, finds either
// the old content or the new.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A Pending is new content that is on disk beside the file that it will replace.
type Pending struct{ temporary, target string }

// Write replaces or creates the file at path.
func Write(path, content string) error {
	pending, err := Prepare(path, content)
	if err != nil {
		return err
	}
	defer pending.Discard()
	return pending.Commit()
}

// Prepare does all that can fail in replacing the file at path, short of changing it.
// A symbolic link is followed, and the file keeps its mode and, if allowed, its owner.
func Prepare(path, content string) (*Pending, error) {
	pending, err := prepare(path, content)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // it may name the temporary file, which means nothing to the user
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return pending, nil
}

func prepare(path, content string) (*Pending, error) {
	target, old, err := inspect(path)
	if err != nil {
		return nil, err
	}
	// The leading dot hides the file from the go command.
	pending := &Pending{filepath.Join(filepath.Dir(target), ".lifecyclelint-"+rand.Text()), target}
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	file, err := os.OpenFile(pending.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	_, err = file.WriteString(content)
	if err == nil && old != nil {
		keepOwner(file, old)
		err = file.Chmod(old.Mode())
	}
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		pending.Discard()
		return nil, err
	}
	return pending, nil
}

// inspect finds the file behind path, and checks that it may be written:
// a rename would succeed even over a read-only file. old is nil for a new file.
func inspect(path string) (target string, old fs.FileInfo, err error) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return path, nil, nil
	}
	if target, err = filepath.EvalSymlinks(path); err != nil {
		return "", nil, err
	}
	if old, err = os.Stat(target); err != nil {
		return "", nil, err
	}
	if !old.Mode().IsRegular() {
		return "", nil, errors.New("it is not a regular file")
	}
	if old.Mode()&0o222 == 0 {
		return "", nil, errors.New("it is read-only")
	}
	file, err := os.OpenFile(target, os.O_WRONLY, 0)
	if err != nil {
		return "", nil, err
	}
	return target, old, file.Close()
}

// Commit puts the new content in place.
func (p *Pending) Commit() error { return os.Rename(p.temporary, p.target) }

// Discard removes the new content. After Commit it does nothing.
func (p *Pending) Discard() { _ = os.Remove(p.temporary) }
