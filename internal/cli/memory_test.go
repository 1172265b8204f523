package cli

import "testing"

func TestALargerHeapIsCollectedSooner(t *testing.T) {
	for live, want := range map[int64]int{
		0:              maxGCPercent,
		wantedHeap / 4: maxGCPercent,
		wantedHeap / 2: 100,
		wantedHeap:     minGCPercent,
		wantedHeap * 8: minGCPercent,
	} {
		if got := gcPercent(live); got != want {
			t.Errorf("gcPercent(%d MiB) = %d, want %d", live>>20, got, want)
		}
	}
}
