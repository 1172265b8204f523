package unreachablestop

import (
	"go/types"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

func (s started) fixDropped(m *model.Model) *analysis.SuggestedFix { return nil }

func (s started) fixSkipped(m *model.Model, leave *ssa.Return) *analysis.SuggestedFix { return nil }

func (s started) fixKept(m *model.Model, field *types.Var, stopper *ssa.Function) *analysis.SuggestedFix {
	return nil
}

func (s started) fixOverwritten(m *model.Model, store *ssa.Store) *analysis.SuggestedFix { return nil }

func fixOrphan(m *model.Model, op *trace.Op, signals []*trace.Object) *analysis.SuggestedFix {
	return nil
}
