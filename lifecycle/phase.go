package lifecycle

import (
	"cmp"
	"container/heap"
	"context"
	"maps"
	"slices"
)

// A phase is the runnables that start together and stop together.
type phase struct {
	order int

	// Guarded by Manager.mu.
	tasks    []*task // in the order added
	launched int     // tasks[:launched] have been started
	ready    int     // how many of those have become ready
	queued   bool    // it is in Manager.unready

	// Set at the first launch. Only Start's goroutine uses them.
	ctx    context.Context
	cancel context.CancelCauseFunc
}

// enrolLocked puts t in its phase, which is then not ready, whatever it was before.
func (m *Manager) enrolLocked(t *task) {
	p := m.phases[t.order]
	if p == nil {
		p = &phase{order: t.order}
		m.phases[t.order] = p
	}
	t.phase = p
	p.tasks = append(p.tasks, t)
	if !p.queued {
		p.queued = true
		heap.Push(&m.unready, p)
	}
}

// firstUnreadyLocked returns the lowest phase that is not ready, or nil.
func (m *Manager) firstUnreadyLocked() *phase {
	for len(m.unready) > 0 {
		p := m.unready[0]
		if p.ready < len(p.tasks) {
			return p
		}
		p.queued = false
		heap.Pop(&m.unready)
	}
	return nil
}

// phasesInOrder needs the lock until stopping has begun.
func (m *Manager) phasesInOrder() []*phase {
	return slices.SortedFunc(maps.Values(m.phases), func(a, b *phase) int { return cmp.Compare(a.order, b.order) })
}

// A phaseHeap has its lowest phase first.
type phaseHeap []*phase

func (h *phaseHeap) Len() int           { return len(*h) }
func (h *phaseHeap) Less(i, j int) bool { return (*h)[i].order < (*h)[j].order }
func (h *phaseHeap) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *phaseHeap) Push(p any)         { *h = append(*h, p.(*phase)) }

func (h *phaseHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
