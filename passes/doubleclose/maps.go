package doubleclose

import (
	"fmt"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// leftInMap finds a loop that closes the channels of a map and leaves them there, for a method that closes what it finds.
func leftInMap(m *model.Model, first *trace.Op) *repeat {
	channels := first.Object.Collection()
	if channels == nil || channels.Field == nil || len(first.Loops()) == 0 || first.Thread.Has(trace.OfKind(trace.Store, trace.Hidden)) {
		return nil // a write may empty the map, or tell the others to keep away
	}
	if first.Thread.Role != trace.Entry || first.Thread.Has(func(op *trace.Op) bool { return op != first && model.IsFiring(op) }) {
		return nil
	}
	for _, second := range m.Near(first, trace.Close) {
		from := second.Object.Collection()
		looksUp := func(guard *trace.Op) bool {
			return guard.Kind == trace.Branch && slices.Equal(guard.Test.Reads(), []*trace.Object{from})
		}
		if len(second.Loops()) == 0 && model.SameVariable(from, channels) && model.All(m.Guards(second), looksUp) {
			return &repeat{
				first: second, second: first,
				how: fmt.Sprintf("it stays in %s, where %s finds it and closes it again", channels.Name(), m.Who(second)),
			}
		}
	}
	return nil
}
