package startedflag

import (
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

func fixUnset(m *model.Model, f *flag, g guard) *analysis.SuggestedFix { return nil }

func fixCopy(m *model.Model, f *flag, copied *ssa.Alloc) *analysis.SuggestedFix { return nil }

func fixLate(m *model.Model, f *flag, g guard, set *trace.Op) *analysis.SuggestedFix { return nil }

func fixPath(m *model.Model, f *flag, g guard, spawn *trace.Op) *analysis.SuggestedFix { return nil }
