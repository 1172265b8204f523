package sendonclosed

import (
	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

func fix(m *model.Model, send, closing *trace.Op) *analysis.SuggestedFix { return nil }
