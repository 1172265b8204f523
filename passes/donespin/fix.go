package donespin

import (
	"go/ast"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

func fixArm(m *model.Model, recv *trace.Op, stray *ast.BranchStmt) *analysis.SuggestedFix { return nil }

func fixClosed(m *model.Model, recv *trace.Op) *analysis.SuggestedFix { return nil }
