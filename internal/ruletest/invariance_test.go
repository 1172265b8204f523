package ruletest

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
	"github.com/lifecyclelint/lifecyclelint/passes"
)

var seed = flag.Uint64("seed", 1, "the seed of the rewrites in TestInvariance")

// TestInvariance checks that a case keeps its findings when its names, the order
// of its declarations and its division into files all change.
func TestInvariance(t *testing.T) {
	meaningful, random := knownWords(t), rand.New(rand.NewPCG(*seed, 0))
	cases := allCases(t)
	names := slices.Sorted(maps.Keys(cases))

	// Both versions go into one module, so that one load serves them.
	const root = "versions"
	dir := testtree.New(t, module)
	original, rewritten := filepath.Join(dir, root, "original"), filepath.Join(dir, root, "rewritten")
	written := map[string]source{}
	write := func(folder string, files []source) {
		for _, file := range files {
			written[filepath.Join(folder, file.name)] = file
			testtree.Write(t, filepath.Join(folder, file.name), file.text())
		}
	}
	for _, name := range names {
		write(filepath.Join(original, name), cases[name])
		write(filepath.Join(rewritten, name), split(t, random, reorder(t, random, rename(t, random, cases[name], meaningful))))
	}

	for _, strict := range []bool{false, true} {
		found := map[string][]string{} // by folder
		for _, finding := range findingsBelow(t, dir, root, passes.Config{Strict: strict}) {
			at := finding.Start
			folder := filepath.Dir(at.Filename)
			found[folder] = append(found[folder], finding.Rule+" at "+written[at.Filename].lines[at.Line-1].origin)
			slices.Sort(found[folder])
		}
		if len(found) == 0 {
			t.Fatal("no case has a finding")
		}
		for _, name := range names {
			folder := filepath.Join(rewritten, name)
			if got, want := found[folder], found[filepath.Join(original, name)]; !slices.Equal(got, want) {
				t.Errorf("%s with -seed %d (strict: %t): got %q, want %q, in\n%s", name, *seed, strict, got, want, textsIn(written, folder))
			}
		}
	}
}

// allCases returns the files of the cases of every rule, by RULE/CASE.
func allCases(t *testing.T) map[string][]source {
	t.Helper()
	t.Chdir(filepath.Join("..", "..", "passes"))
	archives, err := filepath.Glob(filepath.Join("*", "testdata", "cases", "*.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	cases := map[string][]source{}
	for _, archive := range archives {
		rule, _, _ := strings.Cut(filepath.ToSlash(archive), "/")
		for _, file := range txtar.Parse([]byte(testtree.Read(t, archive))).Files {
			name := path.Join(rule, path.Dir(file.Name))
			cases[name] = append(cases[name], newSource(path.Base(file.Name), string(file.Data)))
		}
	}
	return cases
}

func textsIn(written map[string]source, folder string) string {
	var texts strings.Builder
	for _, filename := range slices.Sorted(maps.Keys(written)) {
		if file := written[filename]; filepath.Dir(filename) == folder {
			fmt.Fprintf(&texts, "-- %s --\n%s", file.name, file.text())
		}
	}
	return texts.String()
}
