package stuckwait

import (
	"go/token"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

func fixDone(m *model.Model, wait *trace.Op, dones []*trace.Op) *analysis.SuggestedFix { return nil }

func fixClose(m *model.Model, reported token.Pos, firers []*trace.Op) *analysis.SuggestedFix {
	return nil
}
