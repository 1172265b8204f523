package baseline

import (
	"slices"
	"strings"
	"testing"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
)

// version1 is what testdata/version1.txt means. Every later release must read that file.
var version1 = []Entry{
	{"example.com/op/probe", "Prober.Run", "unguardedsend", "errCh <-"},
	{"example.com/op/probe", "Prober.Run", "unguardedsend", "errCh <-"},
	{"example.com/op/watch", "-", "directive", "//lifecyclelint:nonsense"},
	{"example.com/op/watch_test", "TestStop", "unreachablestop", `größe := start("a b")`},
}

func TestFormatSorts(t *testing.T) {
	backwards := slices.Clone(version1)
	slices.Reverse(backwards)
	if got := Format(backwards); got != testtree.Read(t, "testdata/version1.txt") {
		t.Errorf("got\n%s", got)
	}
}

func TestEditorsChangeNothing(t *testing.T) {
	text := testtree.Read(t, "testdata/version1.txt")
	for name, variant := range map[string]string{
		"as written":       text,
		"CRLF":             strings.ReplaceAll(text, "\n", "\r\n"),
		"byte-order mark":  "\ufeff" + text,
		"blank lines":      "\n" + strings.ReplaceAll(text, "\n", "\n \n\n"),
		"spaces":           strings.ReplaceAll(text, "\n", " \t\n  "),
		"tabs":             strings.ReplaceAll(text, " Prober.Run ", "\tProber.Run\t"),
		"no final newline": strings.TrimSpace(text),
		"comments":         "# see the tracker\n" + text + "# end\n",
		"concatenated":     Format(version1[:2]) + Format(version1[2:]),
	} {
		if got, err := Parse("f", variant); err != nil || !slices.Equal(got, version1) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	const header = "lifecyclelint baseline 1\n"
	for text, want := range map[string]string{
		"":                                    "f:1: the file is empty",
		"# nothing\n":                         "f:1: not a baseline",
		"\npackage main\n":                    "f:2: not a baseline",
		"lifecyclelint baseline 2\n":          "f:1: format version 2 is newer",
		header + "lifecyclelint baseline 2\n": "f:2: format version 2 is newer",
		"<<<<<<< HEAD\n" + header:             "f:1: merge conflict marker",
		header + "\r\n=======\r\n":            "f:3: merge conflict marker",
		header + "this is not an entry":       "f:2: malformed entry",
		header + `p F rule "cut sho`:          "f:2: malformed entry",
		header + `p F rule "a" "b"`:           "f:2: malformed entry",
		"\xff\xfel\x00i\x00":                  "f:1: not UTF-8",
		header + strings.Repeat("#", maxSize): "f: larger than the 16 MiB",
	} {
		if _, err := Parse("f", text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestMatch(t *testing.T) {
	finding := func(message, function, code string) outcome.Finding {
		return outcome.Finding{Rule: "rule", Message: message, Site: outcome.Site{Package: "p", Function: function, Code: code}}
	}
	entries := []Entry{{"p", "F", "rule", "a<-"}, {"p", "F", "rule", "close(gone)"}, {"p", "G", "other", "a <-"}}
	comparison := compareAll(entries, &outcome.Outcome{Findings: []outcome.Finding{
		finding("another channel", "F", "b <-"),
		finding("known", "F", "a <-"),
		finding("its twin", "F", "a <-"),
		finding("another rule", "G", "a <-"),
	}})
	fresh, unused := comparison.Fresh, comparison.Stale
	var got []string
	for _, finding := range fresh {
		got = append(got, finding.Message)
	}
	if want := []string{"another channel", "its twin", "another rule"}; !slices.Equal(got, want) {
		t.Errorf("fresh = %q, want %q", got, want)
	}
	if !slices.Equal(unused, entries[1:]) {
		t.Errorf("unused = %v", unused)
	}
}

// FuzzParse checks that whatever is accepted survives being written and read again.
func FuzzParse(f *testing.F) {
	f.Add(Format(version1))
	f.Add("\ufefflifecyclelint baseline 1\r\n\r\np\tF r \"\\x00\"\r\n<<<<<<< ours\n")
	f.Fuzz(func(t *testing.T, text string) {
		entries, err := Parse("f", text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "f:") {
				t.Errorf("the error has no place: %v", err)
			}
			return
		}
		if again, err := Parse("f", Format(entries)); err != nil || !slices.Equal(again, sorted(entries)) {
			t.Errorf("%q became %q, %v", entries, again, err)
		}
	})
}
