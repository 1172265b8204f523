package cache

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

const (
	maxSize = 512 << 20
	maxAge  = 7 * 24 * time.Hour
	// blockSize is the least that a file takes on disk.
	blockSize = 4 << 10
	// touchInterval is how far the time of a file may lag behind its last use.
	touchInterval = time.Hour
	trimInterval  = 10 * time.Minute

	suffix = ".lcl"
	// trimMarker has the time of the last trim.
	trimMarker = "trimmed" + suffix
)

// ownFile matches our files, temporary ones too. The user may name a directory that holds others.
var ownFile = regexp.MustCompile(`^[0-9a-f]{2}/[0-9a-f]{64}\` + suffix + `(\.[A-Z2-7]+)?$`)

// Trim removes the files that have not been used for a week, and then the least recently
// used ones above the limit on size. It does nothing if the cache has not grown, or was just trimmed.
func (c *Cache) Trim(ctx context.Context) {
	marker := filepath.Join(c.dir, trimMarker)
	if info, err := os.Stat(marker); !c.wrote.Load() || err == nil && time.Since(info.ModTime()).Abs() < trimInterval {
		return
	}
	_ = os.WriteFile(marker, []byte("This folder is a cache of lifecyclelint. It is safe to delete.\n"), 0o600)
	c.trim(ctx, maxSize)
}

func (c *Cache) trim(ctx context.Context, room int64) {
	type file struct {
		name string
		fs.FileInfo
	}
	var files []file
	names, _ := fs.Glob(os.DirFS(c.dir), "??/*")
	for _, name := range names {
		if info, err := os.Lstat(filepath.Join(c.dir, name)); err == nil && ownFile.MatchString(name) {
			files = append(files, file{name, info})
		}
	}
	slices.SortFunc(files, func(a, b file) int { return b.ModTime().Compare(a.ModTime()) })
	for _, f := range files {
		if room -= max(f.Size(), blockSize); (room < 0 || time.Since(f.ModTime()) > maxAge) && ctx.Err() == nil {
			_ = os.Remove(filepath.Join(c.dir, f.name))
		}
	}
}
