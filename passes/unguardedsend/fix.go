package unguardedsend

import (
	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
)

func fixStranded(m *model.Model, s *model.Stranding) *analysis.SuggestedFix { return nil }
