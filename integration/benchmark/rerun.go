//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// compareReruns sets runs with the cache beside runs without it. edited names a file of the module.
func compareReruns(ctx context.Context, ours tool, edited, scratch string, runs int) error {
	flags, err := edit(filepath.Join(ours.dir, edited), scratch)
	if err != nil {
		return err
	}
	var uncached, first, again, afterEdit []cost
	for i := range runs {
		cache := "LIFECYCLELINT_CACHE=" + filepath.Join(scratch, fmt.Sprint("cache-", i))
		record := func(costs *[]cost, env ...string) error {
			c, err := ours.measure(ctx, env...)
			*costs = append(*costs, c)
			return err
		}
		err := errors.Join(record(&uncached), record(&first, cache), record(&again, cache), record(&afterEdit, cache, flags))
		if err != nil {
			return err
		}
	}
	rows := []row{
		{"no cache", median(uncached)},
		{"empty cache", median(first)},
		{"re-run", median(again)},
		{"re-run after an edit of " + edited, median(afterEdit)},
	}
	fmt.Printf("\nThe cache, medians of %d runs:\n\n%s", runs, shares(rows))
	return nil
}

// edit adds a function to a file in an overlay, so that the module stays as it is.
// It returns the variable that applies that.
func edit(file, scratch string) (string, error) {
	source, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	changed, overlay := filepath.Join(scratch, "edited.go"), filepath.Join(scratch, "overlay.json")
	index, err := json.Marshal(map[string]map[string]string{"Replace": {file: changed}})
	if err != nil {
		return "", err
	}
	err = errors.Join(os.WriteFile(changed, append(source, "\nfunc init() {}\n"...), 0o600),
		os.WriteFile(overlay, index, 0o600))
	return "GOFLAGS=" + os.Getenv("GOFLAGS") + " '-overlay=" + overlay + "'", err
}
