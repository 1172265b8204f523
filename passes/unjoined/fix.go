package unjoined

import (
	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

func (w worker) fixStarter(m *model.Model, wait *trace.Op) *analysis.SuggestedFix { return nil }

func (w worker) fixStopper(m *model.Model, fires *trace.Op) *analysis.SuggestedFix { return nil }
