package ruletest

import (
	"go/token"
	"sync"
	"testing"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/driver"
	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
	"github.com/lifecyclelint/lifecyclelint/passes"
)

func rules(t *testing.T, config passes.Config) []*analysis.Analyzer {
	t.Helper()
	analyzers, err := passes.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return analyzers
}

// load runs the analyzers on all that is below one folder of the module in dir.
func load(t *testing.T, dir, folder string, analyzers []*analysis.Analyzer) *outcome.Outcome {
	t.Helper()
	result, err := driver.Run(t.Context(), driver.Config{
		Dir:       dir,
		Patterns:  []string{"./" + folder + "/..."},
		Tests:     true,
		Analyzers: analyzers,
	})
	if err != nil {
		t.Fatal(err)
	}
	if len(result.Failures) > 0 {
		t.Fatalf("failed: %+v", result.Failures)
	}
	return result
}

// analyse is load for code that must be judged in full. A case that was skipped would pass as safe.
func analyse(t *testing.T, dir, folder string, analyzers []*analysis.Analyzer) *outcome.Outcome {
	t.Helper()
	result := load(t, dir, folder, analyzers)
	if len(result.Skips) > 0 {
		t.Fatalf("skipped: %+v", result.Skips)
	}
	return result
}

// A recorder keeps what -why would say of every line.
type recorder struct {
	mu       sync.Mutex
	verdicts []placed
}

type placed struct {
	verdict.Verdict
	rule string
	at   token.Position
}

// watch makes the analyzers of rules give their verdicts to r, and returns them.
func (r *recorder) watch(analyzers []*analysis.Analyzer) []*analysis.Analyzer {
	for _, analyzer := range analyzers {
		run := analyzer.Run
		analyzer.Run = func(pass *analysis.Pass) (any, error) {
			result, err := run(pass)
			if err == nil {
				r.record(pass, result.(*report.Result))
			}
			return result, err
		}
	}
	return analyzers
}

func (r *recorder) record(pass *analysis.Pass, result *report.Result) {
	verdicts := result.Why(token.Pos.IsValid)
	r.mu.Lock()
	defer r.mu.Unlock()
	// Only the findings have those about directives.
	for _, v := range append(verdicts, result.Findings...) {
		r.verdicts = append(r.verdicts, placed{v, pass.Analyzer.Name, pass.Fset.Position(v.Pos)})
	}
}

func (r *recorder) reasonsAt(file string, line int) []string {
	var names []string
	for _, v := range r.verdicts {
		if v.at.Filename == file && v.at.Line == line {
			names = append(names, v.Reason.Name)
		}
	}
	return names
}
