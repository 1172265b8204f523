package driver

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lifecyclelint/lifecyclelint/internal/cache"
)

// A contentHash stands for the content of a file. It is zero if the file could not be read.
type contentHash [sha256.Size]byte

// inputs returns the paths of all the files that the work on u may read.
func (u *unit) inputs() []string { return append(u.sourceFiles(), u.ignoredFiles()...) }

// hashFiles reads every input of the units. Neither times nor module versions are trusted in place of that.
func (s *session) hashFiles(ctx context.Context, units []*unit) (map[string]contentHash, error) {
	var names []string
	for _, u := range units {
		names = append(names, u.inputs()...)
	}
	slices.Sort(names)
	names = slices.Compact(names)

	hashes := make([]contentHash, len(names))
	var group errgroup.Group
	workers := runtime.GOMAXPROCS(0)
	for first := range workers {
		group.Go(func() error {
			buffer := make([]byte, 64<<10)
			for i := first; i < len(names) && ctx.Err() == nil; i += workers {
				hashes[i] = s.hashFile(names[i], buffer)
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	byName := make(map[string]contentHash, len(names))
	for i, name := range names {
		byName[name] = hashes[i]
	}
	return byName, nil
}

// hashFile hashes what readFile returns, without making garbage of it.
func (s *session) hashFile(name string, buffer []byte) contentHash {
	if content, ok := s.Overlay[name]; ok {
		return sha256.Sum256([]byte(content))
	}
	file, err := os.Open(cmp.Or(s.replaced[name], name))
	if err != nil {
		return contentHash{}
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	// Without the wrapper, the file's own WriteTo would allocate another buffer.
	if _, err := io.CopyBuffer(hash, struct{ io.Reader }{file}, buffer); err != nil {
		return contentHash{}
	}
	return contentHash(hash.Sum(nil))
}

// read returns an input of u. If that is not what the key of u stands for, the work on u will not be kept.
func (s *session) read(u *unit, name string) ([]byte, error) {
	content, err := s.readFile(name)
	if err != nil || u.hashes != nil && u.hashes[name] != sha256.Sum256(content) {
		u.unrepeatable = true
	}
	return content, err
}

// keyOf covers all that the work on u depends on. The units that it needs must have their keys.
func (s *session) keyOf(u *unit) cache.Key {
	hash := sha256.New()
	description := *u.listed
	description.Match, description.DepOnly = nil, false
	_ = json.NewEncoder(hash).Encode(description) // it was decoded from JSON
	// GODEBUG has settings for go/types.
	fmt.Fprintf(hash, "%q %q %q\n", s.toolchain.GOARCH, s.toolchain.GOVERSION, os.Getenv("GODEBUG"))
	if u.root {
		fmt.Fprintf(hash, "root %q %q\n", s.Analyzers, s.Settings)
	}
	for _, name := range u.inputs() {
		fmt.Fprintf(hash, "file %x\n", u.hashes[name])
	}
	for _, id := range slices.Sorted(maps.Keys(u.imports)) {
		fmt.Fprintf(hash, "import %x\n", u.imports[id].key)
	}
	if u.original != nil {
		fmt.Fprintf(hash, "original %x\n", u.original.key)
	}
	return cache.Key(hash.Sum(nil))
}

// typesKey is that of the types of u, which are stored apart because most runs need none.
func (u *unit) typesKey() cache.Key { return sha256.Sum256(append([]byte("types"), u.key[:]...)) }
