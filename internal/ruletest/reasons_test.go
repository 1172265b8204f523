package ruletest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
	"github.com/lifecyclelint/lifecyclelint/passes"
)

// TestReasons looks at every verdict on every case, silent or not.
func TestReasons(t *testing.T) {
	dir := testtree.New(t, module)
	writeCases(t, filepath.Join(dir, "all"), allCases(t, "all"))
	others := readCases(t, filepath.Join("testdata", "cases"))
	writeCases(t, filepath.Join(dir, "all", "others"), others)
	var r recorder
	load(t, dir, "all", r.watch(rules(t, passes.Config{})))
	for name, files := range others {
		checkReasons(t, filepath.Join(dir, "all", "others", name), files, &r)
	}

	t.Run("each decides a case", func(t *testing.T) {
		decides, declared := map[verdict.Reason]bool{}, map[string]bool{}
		for _, v := range r.verdicts {
			decides[v.Reason] = true
		}
		for _, reason := range verdict.Reasons() {
			if !decides[reason] {
				t.Errorf("%s (%s) decides no case: add one, or delete the reason", reason.Name, reason.Level)
			}
			if declared[reason.Name] {
				t.Errorf("two reasons are named %s", reason.Name)
			}
			declared[reason.Name] = true
		}
	})

	t.Run("each is put in words", func(t *testing.T) {
		for _, v := range r.verdicts {
			if fault := faultOf(v.Verdict); fault != "" && !strings.Contains(v.Message, "directive") {
				t.Errorf("%s: %s (%s, %s) %s", v.at, v.Message, v.rule, v.Reason.Name, fault)
			}
		}
	})
}

// faultOf says what keeps a user from following a verdict, or returns "".
func faultOf(v verdict.Verdict) string {
	last := ""
	for _, step := range v.Steps {
		if step.Pos.IsValid() {
			last = step.Text
		}
	}
	switch {
	case v.Message == "" || strings.Contains(v.Message, "  ") || strings.TrimSpace(v.Message) != v.Message:
		return "has a gap in its message"
	case !v.IsFinding():
		return ""
	case last == "":
		return "has no steps"
	case v.Advice == "" && v.Fix == nil:
		return "does not say what to do"
	case v.Reason.Level == verdict.Strict && !strings.HasPrefix(last, "strict only: "):
		return "does not end in what it depends on"
	}
	return ""
}
