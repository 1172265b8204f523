package explain

import (
	"go/token"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// releasers says which operations end a wait of each kind.
var releasers = map[trace.Kind][]trace.Kind{
	trace.Send: {trace.Recv},
	trace.Recv: {trace.Send, trace.Close, trace.Cancel},
	trace.Wait: {trace.Done},
}

var releaseVerbs = map[trace.Kind]string{
	trace.Recv:   "receives from",
	trace.Send:   "sends on",
	trace.Close:  "closes",
	trace.Cancel: "calls",
	trace.Done:   "calls Done on",
}

// findReleases asks the model which code could end each wait for a channel, a context or a WaitGroup.
func findReleases(pass *analysis.Pass, operations []*operation) error {
	if len(operations) == 0 {
		return nil
	}
	byPos := map[token.Pos][]*operation{}
	for _, op := range operations {
		byPos[op.pos] = append(byPos[op.pos], op)
	}
	return pass.ResultOf[model.Analyzer].(*model.Result).Inspect(func(m *model.Model, _ func(token.Pos) bool) {
		for kind := range releasers {
			for _, wait := range m.Ops(kind) {
				for _, op := range byPos[m.At(wait)] {
					addReleases(pass.Fset, m, wait, op)
				}
			}
		}
	})
}

func addReleases(fset *token.FileSet, m *model.Model, wait *trace.Op, op *operation) {
	if wait.Object == nil {
		return
	}
	for _, object := range m.Lineage(wait.Object) {
		for _, other := range m.On(object, releasers[wait.Kind]...) {
			op.addRelease(fset.Position(m.At(other)), m.Who(other)+" "+releaseVerbs[other.Kind]+" "+m.Name(other))
		}
	}
}
