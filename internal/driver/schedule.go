package driver

import (
	"context"
	"runtime"
	"slices"
	"sync"
)

// schedule calls process for each unit, on all cores, after the units that it needs.
// Of those that are ready it takes the earliest, so that few are alive at a time,
// and it lets go of a unit's types and facts once the last that needs them is done.
func schedule(ctx context.Context, units []*unit, process func(*unit), progress func(done, total int)) error {
	index := make(map[*unit]int, len(units))
	dependents := make([][]int, len(units))
	waitsFor := make([]int, len(units))
	usersLeft := make([]int, len(units))
	var ready []int
	for i, u := range units {
		index[u] = i
		for _, need := range u.needs() {
			dependents[index[need]] = append(dependents[index[need]], i)
			usersLeft[index[need]]++
			waitsFor[i]++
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
	var wg sync.WaitGroup
	defer wg.Wait()
	defer close(started)
	for range workers {
		wg.Go(func() {
			for i := range started {
				process(units[i])
				finished <- i
			}
		})
	}

	running := 0
	for done := 1; done <= len(units) && ctx.Err() == nil; done++ {
		for ; running < workers && len(ready) > 0; running++ {
			started <- ready[0]
			ready = ready[1:]
		}
		i := <-finished
		running--
		releaseIfUnused(i)
		for _, need := range units[i].needs() {
			usersLeft[index[need]]--
			releaseIfUnused(index[need])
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
