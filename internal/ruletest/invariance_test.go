package ruletest

import (
	"flag"
	"fmt"
	"go/types"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
	"github.com/lifecyclelint/lifecyclelint/passes"
)

var seed = flag.Uint64("seed", 1, "the seed of the rewrites in TestInvariance")

// original is the folder of the cases as they are written.
const original = "original"

// A rewrite changes how a case is written, and not what it does.
type rewrite struct {
	name string
	// keepsStrict is set if the strict findings must stay the same too.
	keepsStrict bool
	// showsTies is set if the cases that are listed under ties must change.
	showsTies bool
	// apply is given the import path that the case will have.
	apply func(r *rand.Rand, files []typed, importPath string) []source
}

func rewrites(t *testing.T) []rewrite {
	t.Helper()
	words := knownWords(t)
	hasWord := func(obj types.Object) bool { return words.In(obj.Name()) || isContract(obj) }
	return []rewrite{
		{name: "shuffled", keepsStrict: true, apply: func(r *rand.Rand, files []typed, _ string) []source {
			return split(t, r, reorder(t, r, rename(r, files, hasWord)))
		}},
		{name: "nameless", showsTies: true, apply: func(r *rand.Rand, files []typed, _ string) []source {
			return rename(r, files, isContract)
		}},
		{name: "cluttered", apply: func(r *rand.Rand, files []typed, _ string) []source { return clutter(r, files) }},
		{name: "helpers", apply: func(_ *rand.Rand, files []typed, _ string) []source { return extract(files, "") }},
		{name: "imported", apply: func(_ *rand.Rand, files []typed, importPath string) []source {
			return extract(files, importPath+"/moved")
		}},
	}
}

// TestInvariance checks that each case keeps its findings, on the same statements, through each rewrite.
func TestInvariance(t *testing.T) {
	dir := testtree.New(t, module)
	cases := allCases(t, original)
	writeCases(t, filepath.Join(dir, original), cases)
	files := map[string]typed{}
	before := analyse(t, dir, original, append(rules(t, passes.Config{Strict: true}), keepTypes(files))).Findings
	if len(before) == 0 {
		t.Fatal("no case has a finding")
	}

	for _, rw := range rewrites(t) {
		t.Run(rw.name, func(t *testing.T) {
			rewritten := map[string][]source{}
			for name, sources := range cases {
				rewritten[name] = rw.applyTo(name, withTypes(sources, filepath.Join(dir, original, name), files))
			}
			writeCases(t, filepath.Join(dir, rw.name), rewritten)
			after := analyse(t, dir, rw.name, rules(t, passes.Config{Strict: true})).Findings
			for _, name := range slices.Sorted(maps.Keys(cases)) {
				want := rw.origins(within(filepath.Join(dir, original, name), before), cases[name])
				got := rw.origins(within(filepath.Join(dir, rw.name, name), after), rewritten[name])
				switch isSame, isTie := slices.Equal(got, want), rw.showsTies && tieOf(name) != ""; {
				case isSame && isTie:
					t.Errorf("%s no longer shows that %s: take it off the list", name, tieOf(name))
				case !isSame && !isTie:
					t.Errorf("%s with -seed %d: got %q, want %q, in\n%s",
						name, *seed, got, want, archive(rewritten[name]))
				}
			}
		})
	}
}

func withTypes(sources []source, folder string, byPath map[string]typed) []typed {
	files := make([]typed, len(sources))
	for i, s := range sources {
		files[i] = byPath[filepath.Join(folder, s.name)]
		files[i].source = s
	}
	return files
}

// applyTo rewrites one case. Each has random numbers of its own, so that a new case changes no other.
func (rw rewrite) applyTo(name string, files []typed) []source {
	r := rand.New(rand.NewPCG(*seed, uint64(crc32.ChecksumIEEE([]byte(name)))))
	rewritten := rw.apply(r, files, path.Join("cases", rw.name, name))
	for _, s := range rewritten {
		s.replace(`"cases/`+original+"/", `"cases/`+rw.name+"/")
	}
	return rewritten
}

// origins returns the rule of each finding that must stay, and the line of the case that it comes from.
func (rw rewrite) origins(findings []outcome.Finding, files []source) []string {
	var origins []string
	for _, finding := range findings {
		file := files[slices.IndexFunc(files, func(s source) bool { return s.name == finding.Start.Filename })]
		origin := finding.Rule + " at " + file.lines[finding.Start.Line-1].origin
		if !finding.StrictOnly {
			origins = append(origins, origin)
		} else if rw.keepsStrict {
			origins = append(origins, "strict "+origin)
		}
	}
	slices.Sort(origins)
	return origins
}

func archive(files []source) string {
	var text strings.Builder
	for _, file := range files {
		fmt.Fprintf(&text, "-- %s --\n%s", file.name, file.text())
	}
	return text.String()
}
