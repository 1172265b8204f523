package main

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	goMod = "module example.com/m\n\ngo 1.26\n"

	leakLine = 6
	leaky    = `package m

func Get(stop <-chan struct{}, work func() int) int {
	result := make(chan int)
	go func() {
		result <- work()
	}()
	select {
	case n := <-result:
		return n
	case <-stop:
		return 0
	}
}
`

	// Only -strict reports this close: no second call is in sight.
	closeLine = 8
	closer    = `package m

type Watcher struct{ done chan struct{} }

func New() *Watcher { return &Watcher{done: make(chan struct{})} }

func (w *Watcher) Close() {
	close(w.done)
}

func (w *Watcher) Wait() { <-w.done }
`
)

var mended = strings.Replace(leaky, "make(chan int)", "make(chan int, 1)", 1)

func inPackage(pkg, source string) string {
	return strings.Replace(source, "package m", "package "+pkg, 1)
}

func whole(name, commit string) repository {
	return repository{target: target{Repository: name, Dir: ".", Patterns: []string{"./..."}}, Commit: commit, Lines: 1000, Tuned: true}
}

func leakLabel(file string, v verdict, absent bool) label {
	return label{key{"acme/app", file, leakLine, "unguardedsend"}, v, absent, "because"}
}

func TestDifferencesAndUpdate(t *testing.T) {
	w := newWorld(t)
	files := map[string]string{"sub/go.mod": goMod}
	for pkg, source := range map[string]string{"back": leaky, "fresh": leaky, "gone": mended, "open": leaky, "quiet": mended, "same": leaky} {
		files["sub/"+pkg+"/a.go"] = inPackage(pkg, source)
	}
	app := whole("acme/app", w.commit("acme+app", files))
	app.Dir = "sub"
	setManifest(w, labelsFile,
		leakLabel("sub/back/a.go", verdictFalse, true),
		leakLabel("sub/gone/a.go", verdictHarmless, false),
		leakLabel("sub/open/a.go", verdictNone, false),
		leakLabel("sub/quiet/a.go", verdictFalse, true),
		leakLabel("sub/same/a.go", verdictTrue, false),
		label{key{"acme/other", "a.go", 1, "donespin"}, verdictTrue, false, "not selected"},
	)
	setManifest(w, repositoriesFile, app, whole("acme/other", app.Commit))
	setManifest(w, untunedFile, measurement{"acme/app", app.Commit, 1000, "abc1234", []label{leakLabel("sub/quiet/a.go", verdictFalse, false)}})
	recorded := []string{"as recorded at abc1234", "| unguardedsend | 1 | 0 | 0 | 1 | 0 | 0% |"}

	first := w.run(exitDiffers, "-only", "app", "-update")
	first.wantOut(
		"| returned | acme/app sub/back/a.go:6 unguardedsend | false | send on result",
		"| new | acme/app sub/fresh/a.go:6 unguardedsend |  | send on result",
		"| gone | acme/app sub/gone/a.go:6 unguardedsend | harmless | because |\n| unlabelled | acme/app sub/open/a.go:6",
		"where the rules were tuned",
		"| unguardedsend | 4 | 1 | 0 | 1 | 2 | 25% |",
		"| acme/app | 4 | 1 | 0 | 1 | 2 | 25% | 1000 | 400.0 |",
	)
	first.wantOut(recorded...)
	if strings.Contains(first.stdout, "quiet") || strings.Contains(first.stdout, "same") {
		t.Errorf("a finding that matches its label is listed:\n%s", first.stdout)
	}

	m, err := loadManifests(w.manifests)
	if err != nil {
		t.Fatal(err)
	}
	absent := map[string]bool{}
	for i, l := range m.labels {
		absent[l.File] = l.Absent
		if l.Verdict == verdictNone {
			m.labels[i].Verdict, m.labels[i].Reason = verdictTrue, "read"
		}
	}
	want := map[string]bool{
		"sub/back/a.go": false, "sub/fresh/a.go": false, "sub/gone/a.go": true, "sub/open/a.go": false,
		"sub/quiet/a.go": true, "sub/same/a.go": false, "a.go": false,
	}
	if !maps.Equal(absent, want) {
		t.Errorf("after -update the absent marks are %v, want %v", absent, want)
	}
	setManifest(w, labelsFile, m.labels...)
	second := w.run(exitSame, "-only", "app")
	second.wantOut("None in 4 findings.", "| all | 4 | 3 | 0 | 1 | 0 | 75% |")
	second.wantOut(recorded...)
}

func TestRecall(t *testing.T) {
	w := newWorld(t)
	buggy := w.commit("acme+app", map[string]string{
		"go.mod": goMod, "a.go": leaky, "b/b.go": inPackage("b", leaky), "c/c.go": inPackage("c", closer),
	})
	fixed := w.commit("acme+app", map[string]string{"a.go": mended})
	newBug := func(name, rule, file string, line int) bug {
		sites := []site{{file, line, line}}
		return bug{
			target: whole("acme/app", buggy).target, Name: name, Description: "d", Rules: []string{rule},
			Buggy: version{buggy, sites}, Fixed: version{fixed, sites},
		}
	}
	founding, unfixed := newBug("cured", "unguardedsend", "a.go", leakLine), newBug("strict", "doubleclose", "c/c.go", closeLine)
	founding.Founding, unfixed.Fixed = true, version{}
	setManifest(w, bugsFile, founding, unfixed,
		newBug("lingering", "unguardedsend", "b/b.go", leakLine),
		newBug("other-line", "unguardedsend", "a.go", leakLine+1),
		newBug("other-rule", "donespin", "a.go", leakLine),
	)
	setManifest(w, repositoriesFile, whole("acme/uncloned", buggy))

	w.run(exitSame, "-half", "recall").wantOut(
		"founding bugs", "| all | 1 | 1 | 1 | 0 | 0 |",
		"other bugs", "| donespin | 1 | 0 | 0 | 0 | 0 |", "| doubleclose | 1 | 0 | 1 | 0 | 0 |",
		"| unguardedsend | 2 | 0 | 0 | 1 | 1 |", "| all | 4 | 0 | 1 | 1 | 1 |",
		"| cured | unguardedsend | found | found |", "| strict | doubleclose | missed | found |",
	)
	w.run(exitFailed, "-half", "precision", "-only", "cured").wantErr(`no repository, bug or fault matches "cured"`)
}

func TestLayoutsAreReadAndLeftAlone(t *testing.T) {
	w := newWorld(t)
	commit := w.commit("source", map[string]string{"go.mod": goMod, "a.go": leaky, "big.bin": "data", ".gitattributes": "a.go export-ignore\n"})
	w.git(".", "clone", "source", "a+plain")
	w.git(".", "clone", "source", "a+nested/repo")
	w.git(".", "clone", "--bare", "source", "a+bare")
	w.git(".", "clone", "--bare", "source", "a+thin/repo")
	write(t, filepath.Join(w.clones, "a+plain", "a.go"), mended) // the commit counts, not the work tree
	removeObject(w, "a+thin/repo", "big.bin")
	untuned := whole("a/thin", commit)
	untuned.Tuned = false
	setManifest(w, repositoriesFile, whole("a/plain", commit), whole("a/nested", commit), whole("a/bare", commit), untuned)

	before := contents(t, w.clones)
	w.run(exitDiffers).wantOut("a/bare a.go:6", "a/nested a.go:6", "a/plain a.go:6", "a/thin a.go:6", "| all | 3 |", "not tuned", "| a/thin | 1 |")
	if !maps.Equal(before, contents(t, w.clones)) {
		t.Error("the clones were changed")
	}
}

func TestMissingClonesAreAllNamed(t *testing.T) {
	w := newWorld(t)
	commit := w.commit("a+old", map[string]string{"go.mod": goMod})
	unknown := strings.Repeat("1", 40)
	write(t, filepath.Join(w.clones, "a+plain", "README"), "not a clone")
	setManifest(w, repositoriesFile, whole("a/none", commit), whole("a/old", unknown), whole("a/plain", commit))
	w.run(exitFailed).wantErr("a/none: no clone at", "a/old:", "lacks commit "+unknown, "a/plain: no clone at")
}

func TestFailuresAreNamedAndKeepTheirLabels(t *testing.T) {
	w := newWorld(t)
	broken := whole("acme/app", w.commit("acme+app", map[string]string{"go.mod": goMod, "a.go": leaky + "var _ = nowhere\n"}))
	holed := whole("a/holed", w.commit("a+holed", map[string]string{"go.mod": goMod, "a.go": leaky}))
	removeObject(w, "a+holed/.git", "a.go")
	tagged := whole("a/tagged", w.commit("a+tagged", map[string]string{"go.mod": goMod, "a_plan9.go": leaky}))
	tagged.Env = []string{"GOOS=plan9", "GOARCH=amd64"}
	setManifest(w, repositoriesFile, broken, holed, whole(standardLibrary, "go1.1"), tagged)
	setManifest(w, labelsFile, leakLabel("a.go", verdictTrue, false))

	result := w.run(exitFailed, "-update")
	result.wantErr("acme/app is left out", "nowhere", "a/holed is left out: unpacking a.go: the clone lacks", "set GOTOOLCHAIN=go1.1")
	result.wantOut("| new | a/tagged a_plan9.go:6")
	m, err := loadManifests(w.manifests)
	if err != nil || len(m.labels) != 2 || m.labels[1] != leakLabel("a.go", verdictTrue, false) {
		t.Errorf("labels after -update: %+v, %v", m.labels, err)
	}
}

func TestBadArguments(t *testing.T) {
	w := newWorld(t)
	w.run(exitFailed, "-half", "both").wantErr("want precision or recall")
	w.run(exitFailed, "-only", "(").wantErr("missing closing )")
	w.run(exitFailed, "raft").wantErr(`unexpected argument "raft"`)
}

func TestTableCellsStayText(t *testing.T) {
	var text strings.Builder
	printTable(&text, [][]string{{"h"}, {"<-a | *b\nc"}})
	if want := "| h |\n| --- |\n| \\<-a \\| \\*b c |\n\n"; text.String() != want {
		t.Errorf("got %q, want %q", text.String(), want)
	}
}

// removeObject makes a clone lack the content of one file.
func removeObject(w world, gitDir, file string) {
	w.t.Helper()
	hash := w.git(gitDir, "--git-dir=.", "rev-parse", "HEAD:"+file)
	if err := os.Remove(filepath.Join(w.clones, gitDir, "objects", hash[:2], hash[2:])); err != nil {
		w.t.Fatal(err)
	}
}

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		files[path] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
