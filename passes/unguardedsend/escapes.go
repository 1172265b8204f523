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
	return known.IsContext(signal.Type()) || m.NeverReady(signal) || isFiredOnlyBy(m, signal, escape.Thread.Parent()) ||
		escape.Thread.Role == trace.Entry && m.IsOwnSignal(signal) || isFiredAfterSend(m, escape)
}

func isFiredOnlyBy(m *model.Model, signal *trace.Object, t *trace.Thread) bool {
	return t != nil && signal.Maker() == t && !m.ReleasedUnseen(signal) &&
		model.All(m.Releases(signal), func(firer *trace.Op) bool { return firer.Thread == t && !firer.Deferred() })
}

// isFiredAfterSend reports whether only a sender that has got through gives the signal of another case.
func isFiredAfterSend(m *model.Model, escape *trace.Op) bool {
	releases := m.Releases(escape.Object)
	return len(releases) > 0 && !m.ReleasedUnseen(escape.Object) && model.All(releases, func(release *trace.Op) bool {
		return release.AlwaysAfter(func(op *trace.Op) bool { return op.Kind == trace.Send && op.Select == escape.Select })
	})
}

// isUseless reports whether an escape arm stays shut when the readers leave.
func isUseless(m *model.Model, escape *trace.Op, s *model.Stranding) bool {
	signal := escape.Object
	return m.NeverReady(signal) || isFiredAfterSend(m, escape) && slices.ContainsFunc(s.Exits, func(d model.ReaderExit) bool { return d.Branch.Select != nil }) ||
		len(s.Exits) > 0 && model.All(s.Exits, func(d model.ReaderExit) bool {
			return hasOwnDeadline(m, d, signal) || failsItsGroup(m, d, escape) || forgetsToFire(m, d, signal) ||
				model.DiesSilently(d.Branch) && m.IsOwnSignal(signal)
		})
}

// hasOwnDeadline reports whether the reader leaves on a context with a deadline, of which the sender watches only the parent.
func hasOwnDeadline(m *model.Model, d model.ReaderExit, signal *trace.Object) bool {
	left := d.Branch.Object
	return d.Owns && d.Branch.Kind == trace.Recv && left.Effect() == known.WithTimeout && left != signal &&
		slices.Contains(m.Lineage(left), signal) && len(m.On(signal, trace.Cancel)) == 0
}

// failsItsGroup reports whether the reader leaves on an error, and so ends the context of the errgroup
// that it shares with the sender, while the sender watches the caller's.
func failsItsGroup(m *model.Model, d model.ReaderExit, escape *trace.Op) bool {
	group := escape.Thread.Group
	if group == nil || group != d.Branch.Thread.Group || !d.Branch.DependsOn(trace.Failure) || group.Effect() != known.WithTimeout {
		return false
	}
	parent := group.Frame.Resolve(group.Call().Call.Args[0])
	return parent == escape.Object && len(m.On(parent, trace.Cancel)) == 0
}

// forgetsToFire reports whether the reader, which alone fires the signal, can end without doing so after it has left.
func forgetsToFire(m *model.Model, d model.ReaderExit, signal *trace.Object) bool {
	fires := model.Among(m.Releases(signal))
	return d.Branch.Select != nil && isFiredOnlyBy(m, signal, d.Branch.Thread) &&
		len(d.Branch.Before(fires, nil)) == 0 && !(trace.Path{From: d.Branch}).Meets(fires)
}
