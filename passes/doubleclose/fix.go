package doubleclose

import (
	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
)

func (r *repeat) fix(m *model.Model) *analysis.SuggestedFix { return nil }
