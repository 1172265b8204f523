package racyselect

import (
	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

func fixDropped(m *model.Model, send, done *trace.Op) *analysis.SuggestedFix { return nil }

func fixAccepted(m *model.Model, send, done *trace.Op) *analysis.SuggestedFix { return nil }
