package lockedwait

import (
	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

func fix(m *model.Model, wait, held *trace.Op) *analysis.SuggestedFix { return nil }
