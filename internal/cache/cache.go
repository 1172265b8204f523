// Package cache keeps data on disk between runs, under keys that stand for all its inputs.
//
// Nothing here fails: data that is missing, damaged or cannot be stored is simply not found.
// Any number of processes may share a directory, because a file appears whole and never changes.
package cache

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"
)

// A Key is the hash of everything that some data depends on, other than the program itself.
type Key [sha256.Size]byte

// A Cache is a directory of data. Its methods may be called at the same time.
type Cache struct {
	dir     string
	program []byte

	// open is held for reading by each write, so that Close can wait for them.
	open   sync.RWMutex
	closed bool
	wrote  atomic.Bool
}

// New returns the cache in dir. It finds only what was stored with the same program, which identifies the binary.
func New(dir string, program []byte) *Cache { return &Cache{dir: dir, program: program} }

// path spreads the files over folders, to keep each one small.
func (c *Cache) path(key Key) string {
	name := hex.EncodeToString(checksum(c.program, key[:]))
	return filepath.Join(c.dir, name[:2], name+suffix)
}

func checksum(parts ...[]byte) []byte {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(part)
	}
	return hash.Sum(nil)
}

// Get returns the data that was stored under key.
func (c *Cache) Get(key Key) ([]byte, bool) {
	path := c.path(key)
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
		return nil, false
	}
	content, err := os.ReadFile(path)
	if err != nil || len(content) < sha256.Size {
		return nil, false
	}
	sum, data := content[:sha256.Size], content[sha256.Size:]
	if !bytes.Equal(sum, checksum(c.program, key[:], data)) {
		return nil, false
	}
	if now := time.Now(); now.Sub(info.ModTime()) > touchInterval {
		_ = os.Chtimes(path, now, now) // trimming goes by this time
	}
	return data, true
}

// Put stores data under key. It does not sync, because the checksum catches what a crash leaves.
func (c *Cache) Put(key Key, data []byte) {
	c.open.RLock()
	defer c.open.RUnlock()
	path := c.path(key)
	if c.closed || os.MkdirAll(filepath.Dir(path), 0o700) != nil {
		return
	}
	c.wrote.Store(true)
	temporary := path + "." + rand.Text()
	if os.WriteFile(temporary, append(checksum(c.program, key[:], data), data...), 0o600) != nil ||
		os.Rename(temporary, path) != nil {
		_ = os.Remove(temporary)
	}
}

// Close waits for the writes that have begun and drops any later ones, so that an exit leaves no temporary file.
func (c *Cache) Close() {
	c.open.Lock()
	defer c.open.Unlock()
	c.closed = true
}
