package directive

import (
	"go/token"
	"strings"
	"testing"
)

var wellFormed = map[string]directive{
	"//nolint:errcheck //lifecyclelint:ignore donespin once": {verb: verbIgnore, rule: "donespin"},
	"//nolint // why //lifecyclelint:ignore donespin once":   {verb: verbIgnore, rule: "donespin"},
	"// #nosec G104 //lifecyclelint:ignore donespin once":    {verb: verbIgnore, rule: "donespin"},
	"//lint:ignore SA1 why //lifecyclelint:pair Open Close":  {verb: verbPair, start: "Open", stop: "Close"},

	"//lifecyclelint:ignore doubleclose main stops it once": {verb: verbIgnore, rule: "doubleclose"},
	"//lifecyclelint:ignore\tdoubleclose \t once":           {verb: verbIgnore, rule: "doubleclose"},
	"//lifecyclelint:ignore doubleclose // as after nolint": {verb: verbIgnore, rule: "doubleclose"},
	"//lifecyclelint:pair Open Close":                       {verb: verbPair, start: "Open", stop: "Close"},
	"//lifecyclelint:pair bus.Bus.Öffne Schließe // remark": {verb: verbPair, start: "bus.Bus.Öffne", stop: "Schließe"},
}

var mistakes = map[string]string{
	"// lifecyclelint: pair Open Close":              "write //lifecyclelint:pair",
	"//   lifecyclelint:pair Open Close":             "write //lifecyclelint:pair",
	"//lifecyclelint :ignore donespin once":          "write //lifecyclelint:ignore",
	"//LifecycleLint:Ignore donespin once":           "write //lifecyclelint:ignore",
	"//lifecyclelint ignore donespin once":           "write //lifecyclelint:ignore",
	"//lifecyclelint-ignore donespin once":           "write //lifecyclelint:ignore",
	"//lifecyclelint:IGNORE donespin once":           `unknown directive "IGNORE"`,
	"//nolint // lifecyclelint:ignore donespin once": "remove the space",

	"//lifecyclelint:":                         "want ignore or pair",
	"//lifecyclelint: ignore doubleclose once": "want ignore or pair",
	"//lifecyclelint:skip doubleclose once":    `unknown directive "skip"`,
	"// lifecyclelint:ignore doubleclose once": "remove the space",
	"// lifecyclelint:pair Open Close":         "remove the space",
	"//lifecyclelint:ignore":                   "needs a rule and a reason",
	"//lifecyclelint:ignore doubleclose":       "needs a reason",
	"//lifecyclelint:ignore doubleclose  ":     "needs a reason",
	"//lifecyclelint:ignore doubleclose //":    "needs a reason",
	"//lifecyclelint:ignore a,b both":          "takes one rule",
	"//lifecyclelint:pair Open":                "needs two names",
	"//lifecyclelint:pair Open Close Drain":    "needs two names",
	"//lifecyclelint:pair a.b.c.d Close":       "START must be",
	"//lifecyclelint:pair (*T).Open Close":     "START must be",
	"//lifecyclelint:pair T. Close":            "START must be",
	"//lifecyclelint:pair T.Open T.Close":      "STOP must be",
}

func TestParseWellFormed(t *testing.T) {
	for comment, want := range wellFormed {
		if got, ok := parse(comment); !ok || got != want {
			t.Errorf("parse(%q) = %+v, %t; want %+v", comment, got, ok, want)
		}
	}
}

func TestParseNamesTheMistake(t *testing.T) {
	for comment, want := range mistakes {
		if got, ok := parse(comment); !ok || got.err == nil || !strings.Contains(got.err.Error(), want) {
			t.Errorf("parse(%q) = %+v, %t; want an error with %q", comment, got, ok, want)
		}
	}
}

func TestParseLeavesProseAlone(t *testing.T) {
	for _, comment := range []string{
		"// lifecyclelint: a linter",
		"// lifecyclelint:ignored is not a word of ours",
		"// write //lifecyclelint:ignore RULE reason",
		"//\t//lifecyclelint:ignore RULE reason",
		"//nolint:lifecyclelint",
		"//nolint:errcheck // lifecyclelint checks this",
		"// Lifecyclelint ignore directives need a reason.",
		"/*lifecyclelint:ignore doubleclose once*/",
	} {
		if got, ok := parse(comment); ok {
			t.Errorf("parse(%q) = %+v, want no directive", comment, got)
		}
	}
}

func TestParseLengthLimit(t *testing.T) {
	const head = "//lifecyclelint:ignore doubleclose "
	longest := head + strings.Repeat("x", maxLength-len(head))
	if got, _ := parse(longest); got.err != nil {
		t.Errorf("at the limit: %v", got.err)
	}
	if got, _ := parse(longest + "x"); got.err == nil || !strings.Contains(got.err.Error(), "the limit is 1024") {
		t.Errorf("over the limit: error is %v", got.err)
	}
}

func FuzzParse(f *testing.F) {
	for comment := range wellFormed {
		f.Add(comment)
	}
	for comment := range mistakes {
		f.Add(comment)
	}
	f.Fuzz(func(t *testing.T, comment string) {
		d, ok := parse(comment)
		var canonical string
		switch {
		case !ok:
			if strings.HasPrefix(comment, "//"+namespace) {
				t.Fatal("a comment in our namespace was passed over in silence")
			}
			return
		case d.err != nil:
			if d != (directive{err: d.err}) {
				t.Fatalf("a malformed directive can take effect: %+v", d)
			}
			// Quoting turns one byte into at most four.
			if message := d.err.Error(); len(message) > 5*maxLength || strings.ContainsAny(message, "\n\r\x1b") {
				t.Fatalf("the message is not one short, plain line: %q", message)
			}
			return
		case d.verb == verbIgnore:
			canonical = "//lifecyclelint:ignore " + d.rule + " x"
		case token.IsIdentifier(d.stop):
			canonical = "//lifecyclelint:pair " + d.start + " " + d.stop
		}
		if again, _ := parse(canonical); again != d {
			t.Fatalf("%+v, written out as %q, reads as %+v", d, canonical, again)
		}
	})
}
