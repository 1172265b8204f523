package driver

import (
	"context"
	"runtime"
	"slices"
)

// schedule calls process for each unit, on all cores, after those of them that it needs.
// Of those that are ready it takes the earliest, so that few are alive at a time,
// and it lets go of a unit's types and facts once the last that needs them is done.
// When ctx ends it returns at once, since nothing can stop a call of process.
func schedule(ctx context.Context, units []*unit, process func(*unit), progress func(done, total int)) error {
	index := make(map[*unit]int, len(units))
	dependents := make([][]int, len(units))
	waitsFor := make([]int, len(units))
	usersLeft := make([]int, len(units))
	needs := make([][]int, len(units))
	var ready []int
	for i, u := range units {
		index[u] = i
		for _, need := range u.needs() {
			if at, ok := index[need]; ok {
				needs[i], dependents[at] = append(needs[i], at), append(dependents[at], i)
				usersLeft[at]++
				waitsFor[i]++
			}
		}
		if waitsFor[i] == 0 {
			ready = append(ready, i)
		}
	}
	releaseIfUnused := func(i int) {
		if usersLeft[i] == 0 {
			units[i].types, units[i].facts = nil, nil
		}
	}

	// The buffers hold every unit, so no send ever blocks.
	started, finished := make(chan int, len(units)), make(chan int, len(units))
	workers := runtime.GOMAXPROCS(0)
	defer close(started)
	for range workers {
		go func() {
			for i := range started {
				process(units[i])
				finished <- i
			}
		}()
	}

	running := 0
	for done := 1; done <= len(units) && ctx.Err() == nil; done++ {
		for ; running < workers && len(ready) > 0; running++ {
			started <- ready[0]
			ready = ready[1:]
		}
		var i int
		select {
		case i = <-finished:
		case <-ctx.Done():
			return ctx.Err()
		}
		running--
		releaseIfUnused(i)
		for _, need := range needs[i] {
			usersLeft[need]--
			releaseIfUnused(need)
		}
		for _, dependent := range dependents[i] {
			if waitsFor[dependent]--; waitsFor[dependent] == 0 {
				at, _ := slices.BinarySearch(ready, dependent)
				ready = slices.Insert(ready, at, dependent)
			}
		}
		if progress != nil {
			progress(done, len(units))
		}
	}
	return ctx.Err()
}
