package unguardedsend

import (
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// isDoubtful reports whether another arm of a send's select is worth a closer look:
// it waits for a context, which the reader may not share, for its owner's stop,
// or for a signal that only the sender's starter fires, if anything does.
func isDoubtful(m *model.Model, escape *trace.Op) bool {
	if !m.WaitsForSignal(escape) {
		return false
	}
	signal := escape.Object
	return known.IsContext(signal.Type()) || m.NeverFires(signal) || isFiredOnlyBy(m, signal, escape.Thread.Parent()) ||
		escape.Thread.Role == trace.Entry && m.IsOwnSignal(signal)
}

func isFiredOnlyBy(m *model.Model, signal *trace.Object, t *trace.Thread) bool {
	return t != nil && signal.Maker() == t && !m.FiresUnseen(signal) &&
		model.All(m.Firers(signal), func(firer *trace.Op) bool { return firer.Thread == t && !firer.Deferred() })
}

// isUseless reports whether an escape arm stays shut when the readers leave.
func isUseless(m *model.Model, escape *trace.Op, s *model.Stranding) bool {
	signal := escape.Object
	return m.NeverFires(signal) || len(s.Departures) > 0 && model.All(s.Departures, func(d model.Departure) bool {
		return hasOwnDeadline(m, d, signal) || failsItsGroup(m, d, escape) || forgetsToFire(m, d, signal) ||
			model.DiesSilently(d.Turn) && m.IsOwnSignal(signal)
	})
}

// hasOwnDeadline reports whether the reader leaves on a context with a deadline, of which the sender watches only the parent.
func hasOwnDeadline(m *model.Model, d model.Departure, signal *trace.Object) bool {
	left := d.Turn.Object
	return d.Owns && d.Turn.Kind == trace.Recv && left.Effect() == known.WithTimeout && left != signal &&
		slices.Contains(m.Lineage(left), signal) && len(m.On(signal, trace.Cancel)) == 0
}

// failsItsGroup reports whether the reader leaves on an error, and so ends the context of the errgroup
// that it shares with the sender, while the sender watches the caller's.
func failsItsGroup(m *model.Model, d model.Departure, escape *trace.Op) bool {
	group := escape.Thread.Group
	if group == nil || group != d.Turn.Thread.Group || !d.Turn.DependsOn(trace.Failure) || group.Effect() != known.WithTimeout {
		return false
	}
	parent := group.Frame.Resolve(group.Call().Call.Args[0])
	return parent == escape.Object && len(m.On(parent, trace.Cancel)) == 0
}

// forgetsToFire reports whether the reader, which alone fires the signal, can end without doing so after it has left.
func forgetsToFire(m *model.Model, d model.Departure, signal *trace.Object) bool {
	fires := model.Among(m.Firers(signal))
	return d.Turn.Select != nil && isFiredOnlyBy(m, signal, d.Turn.Thread) &&
		len(d.Turn.Before(fires, nil)) == 0 && !(trace.Path{From: d.Turn}).Meets(fires)
}
