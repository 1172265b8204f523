package cli

import (
	"os"
	"path/filepath"

	"github.com/lifecyclelint/lifecyclelint/internal/cache"
)

// cacheVariable names the cache's directory, or is "off".
const cacheVariable = "LIFECYCLELINT_CACHE"

// userCache returns nil if the cache is off or has no place. That only costs time, so it is no error.
func userCache() *cache.Cache {
	dir := os.Getenv(cacheVariable)
	switch dir {
	case "off":
		return nil
	case "":
		caches, err := os.UserCacheDir()
		if err != nil {
			return nil
		}
		dir = filepath.Join(caches, "lifecyclelint")
	}
	program, err := buildID()
	if err != nil {
		return nil
	}
	return cache.New(dir, program)
}
