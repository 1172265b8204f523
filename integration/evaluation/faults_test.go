package main

import (
	"maps"
	"os"
	"strings"
	"testing"
)

// replacing returns an edit of one line of source that keeps all of it but old.
func replacing(file, source, old, text string) edit {
	at := strings.Index(source, old)
	start, end := strings.LastIndex(source[:at], "\n")+1, at+strings.Index(source[at:], "\n")
	line := 1 + strings.Count(source[:at], "\n")
	parts := []part{{Offset: start, Length: at - start}, {Text: text}, {Offset: at + len(old), Length: end - at - len(old)}}
	return edit{site{file, line, line}, filter(parts, func(p part) bool { return p.Text != "" || p.Length > 0 })}
}

func newFault(name, commit, rule string, edits ...edit) fault {
	return fault{
		target: whole("acme/app", commit).target, Name: name, Commit: commit,
		Kind: "buffer", Rules: []string{rule}, Edits: edits,
	}
}

func TestPlantedFaults(t *testing.T) {
	w := newWorld(t)
	guarded := inPackage("c", strings.Replace(closer, "\tclose(w.done)", "\t// close(w.done)", 1))
	commit := w.commit("acme+app", map[string]string{
		"go.mod": goMod, "a.go": mended, "b/b.go": inPackage("b", leaky), "c/c.go": guarded,
	})
	unbuffer := replacing("a.go", mended, ", 1", "")
	strict := newFault("strict", commit, "doubleclose", replacing("c/c.go", guarded, "// ", ""))
	strict.Kind = "close-guard"
	setManifest(w, faultsFile,
		newFault("found", commit, "unguardedsend", unbuffer),
		newFault("other-rule", commit, "donespin", unbuffer),
		newFault("old-finding", commit, "unguardedsend", replacing("a.go", mended, "1", "2")),
		strict,
	)
	w.run(exitSame, "-only", "old-finding")
	before := contents(t, w.trees)
	w.run(exitSame, "-half", "recall").wantOut(
		"| buffer | 3 | 1 | 1 |", "| close-guard | 1 | 0 | 1 |", "| all | 4 | 1 | 2 |",
		"| found | unguardedsend | found | found |", "| other-rule | donespin | missed | missed |",
		"| old-finding | unguardedsend | missed | missed |", "| strict | doubleclose | missed | found |",
	)
	if left, err := os.ReadDir(w.trees); err != nil || len(left) != 1 || !maps.Equal(before, contents(t, w.trees)) {
		t.Errorf("the unpacked tree was changed, or copies were left: %v, %v", left, err)
	}
}

func TestFaultsThatCannotBePlantedAreNamed(t *testing.T) {
	w := newWorld(t)
	commit := w.commit("acme+app", map[string]string{"go.mod": goMod, "a.go": mended})
	at := site{"a.go", 4, 4}
	setManifest(w, faultsFile,
		newFault("no-file", commit, "donespin", edit{site: site{"b.go", 1, 1}}),
		newFault("no-line", commit, "donespin", edit{site: site{"a.go", 1, 99}}),
		newFault("no-bytes", commit, "donespin", edit{at, []part{{Offset: 1, Length: 9999}}}),
		newFault("more-lines", commit, "donespin", edit{at, []part{{Text: "\n"}}}),
		newFault("broken", commit, "donespin", edit{site: at}),
	)
	w.run(exitFailed).wantErr("no-file is left out", "b.go", "it has no line 99", "ends beyond",
		"more lines than it replaces", "broken is left out", "undefined: result")
}

func TestEachSampleHasATable(t *testing.T) {
	w := newWorld(t)
	commit := w.commit("acme+app", map[string]string{
		"go.mod": goMod, "a.go": mended, "b/b.go": inPackage("b", leaky), "c/c.go": inPackage("c", leaky),
	})
	app := whole("acme/app", commit)
	app.Sample, app.Tuned = "1", false
	setManifest(w, repositoriesFile, app)
	setManifest(w, labelsFile, leakLabel("b/b.go", verdictTrue, false), leakLabel("c/c.go", verdictFalse, false))
	setManifest(w, bugsFile, bug{
		target: app.target, Name: "leak", Sample: "1", Description: "d", Rules: []string{"unguardedsend"},
		Buggy: version{commit, []site{{"b/b.go", leakLine, leakLine}}},
	})
	tuned := newFault("tuned", commit, "unguardedsend", replacing("a.go", mended, ", 1", ""))
	first, second := tuned, tuned
	first.Name, first.Sample = "first", "1"
	second.Name, second.Sample, second.Rules = "second", "2", []string{"donespin"}
	setManifest(w, faultsFile, tuned, second, first)

	all := w.run(exitSame)
	all.wantOut("faults where the rules were tuned", "| all | 1 | 1 | 1 |",
		"## Sample 1", "| planted faults found | 1 | 1 | 100% |", "| real bugs found | 1 | 1 | 100% |",
		"| findings true | 1 | 2 | 50% |", "| findings harmless | 0 | 2 | 0% |", "| findings false | 1 | 2 | 50% |",
		"## Sample 2", "| planted faults found | 0 | 1 | 0% |", "| real bugs found | 0 | 0 | - |",
		"| findings true | 0 | 0 | - |", "| buffer | 1 | 0 | 0 |")
	if strings.Contains(all.stdout, "other bugs") {
		t.Errorf("a sample's bug is counted with the tuned ones:\n%s", all.stdout)
	}
	one := w.run(exitSame, "-sample", "2")
	if strings.Count(one.stdout, "## Sample") != 1 || strings.Contains(one.stdout, "tuned") {
		t.Errorf("-sample 2 measured more:\n%s", one.stdout)
	}
	w.run(exitFailed, "-sample", "3").wantErr(`in the sample "3"`)
}
