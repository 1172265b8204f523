package cache

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
)

func has(c *Cache, key Key) bool {
	_, ok := c.Get(key)
	return ok
}

func TestOnlyIntactDataOfTheSameProgramIsFound(t *testing.T) {
	c := New(t.TempDir(), []byte("v1"))
	c.Put(Key{1}, []byte("one"))
	c.Put(Key{2}, nil)
	if data, ok := c.Get(Key{1}); !ok || string(data) != "one" || !has(c, Key{2}) || has(c, Key{3}) {
		t.Fatalf("got %q, %t", data, ok)
	}
	if has(New(c.dir, []byte("v2")), Key{1}) {
		t.Error("another program finds the data")
	}
	stored := testtree.Read(t, c.path(Key{1}))
	for name, damaged := range map[string]string{
		"empty":         "",
		"cut short":     stored[:len(stored)-1],
		"changed":       stored[:len(stored)-1] + "!",
		"another key's": testtree.Read(t, c.path(Key{2})),
	} {
		testtree.Write(t, c.path(Key{1}), damaged)
		if has(c, Key{1}) {
			t.Errorf("%s data is found", name)
		}
		if c.Put(Key{1}, []byte("one")); !has(c, Key{1}) {
			t.Errorf("%s data is not replaced", name)
		}
	}
}

func TestAFailedOrLateWriteLeavesNothing(t *testing.T) {
	c := New(t.TempDir(), nil)
	testtree.Write(t, filepath.Join(c.path(Key{1}), "in the way"), "")
	c.Put(Key{1}, []byte("data"))
	c.Close()
	c.Put(Key{2}, []byte("data"))
	if files, _ := filepath.Glob(filepath.Join(c.dir, "*", "*")); len(files) != 1 || has(c, Key{1}) {
		t.Errorf("the cache holds %q", files)
	}
}

func TestRunsShareADirectory(t *testing.T) {
	dir, want := t.TempDir(), bytes.Repeat([]byte("data"), 10000)
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			c := New(dir, nil)
			for i := range 50 {
				key := Key{byte(i % 3)}
				c.Put(key, want)
				if got, ok := c.Get(key); ok && !bytes.Equal(got, want) {
					t.Errorf("got %d bytes, want %d", len(got), len(want))
				}
				c.trim(t.Context(), 2*int64(len(want)))
			}
		})
	}
	runs.Wait()
}

func TestTrimKeepsWhatWasUsedLastAndAllThatIsNotOurs(t *testing.T) {
	c := New(t.TempDir(), nil)
	age := func(path string, by time.Duration) {
		if err := os.Chtimes(path, time.Time{}, time.Now().Add(-by)); err != nil {
			t.Fatal(err)
		}
	}
	exists := func(path string) bool { _, err := os.Stat(path); return err == nil }
	usedAgain, old, recent := Key{1}, Key{2}, Key{3}
	for key, by := range map[Key]time.Duration{usedAgain: 2 * maxAge, old: 2 * maxAge, recent: maxAge / 2} {
		c.Put(key, nil)
		age(c.path(key), by)
	}
	foreign, abandoned := filepath.Join(c.dir, "ab", "notes.txt"), c.path(old)+".ABC234"
	for _, path := range []string{foreign, abandoned} {
		testtree.Write(t, path, "")
		age(path, 2*maxAge)
	}
	c.Get(usedAgain)

	c.Trim(t.Context())
	if exists(c.path(old)) || exists(abandoned) || !exists(c.path(recent)) {
		t.Error("trimming does not go by age")
	}
	c.trim(t.Context(), blockSize)
	if exists(c.path(recent)) || !has(c, usedAgain) || !exists(foreign) {
		t.Error("trimming to size does not keep just the last that was used, and the user's file")
	}
}
