package cli

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// maxGCPercent spends memory, of which most runs need little, to save collections.
	maxGCPercent = 150
	// minGCPercent keeps the collector from running without pause when the heap cannot stay under wantedHeap.
	minGCPercent = 25
	wantedHeap   = 1200 << 20
	paceInterval = 100 * time.Millisecond
)

// paceCollector keeps the collector's pace in step with the heap until ctx ends.
// A soft memory limit would not do: near it, nearly all the time goes into collecting.
func paceCollector(ctx context.Context) {
	ticker := time.NewTicker(paceInterval)
	defer ticker.Stop()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for current := 0; ; {
		metrics.Read(live)
		if percent := gcPercent(int64(live[0].Value.Uint64())); percent != current {
			current = percent
			debug.SetGCPercent(percent)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// gcPercent returns by how much a heap of so many live bytes may grow before it is collected.
func gcPercent(live int64) int {
	return int(min(max(100*(wantedHeap-live)/max(live, 1), minGCPercent), maxGCPercent))
}
