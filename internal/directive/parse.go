package directive

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"iter"
	"regexp"
	"slices"
	"strings"
)

const (
	namespace = "lifecyclelint:"
	// maxLength bounds a directive in bytes, and with it what a message can quote.
	maxLength = 1024
)

type verb string

const (
	verbIgnore verb = "ignore"
	verbPair   verb = "pair"
)

// A directive is one parsed comment. If err is set, it has no effect.
type directive struct {
	verb        verb
	rule        string // of an ignore
	start, stop string // of a pair
	err         error
}

// A located directive knows where in its file it stands.
type located struct {
	directive
	pos   token.Pos
	group *ast.CommentGroup
}

// directivesIn yields the directives of a file, malformed ones included.
func directivesIn(file *ast.File) iter.Seq[located] {
	return func(yield func(located) bool) {
		for _, group := range file.Comments {
			for _, comment := range group.List {
				if d, ok := parse(comment.Text); ok && !yield(located{d, comment.Pos(), group}) {
					return
				}
			}
		}
	}
}

var (
	// afterOtherTool finds our part of a comment that begins with another tool's directive, as those must come first.
	afterOtherTool = regexp.MustCompile(`^//(?:\s*nolint\b|\s*#nosec\b|[a-z0-9]+:[a-z]).*?(//\s*(?i:lifecyclelint).*)`)
	// mistyped leaves alone prose that only begins with the linter's name, and a doc comment's indented examples.
	mistyped = regexp.MustCompile(`^//(?i: *lifecyclelint\s*:\s*|lifecyclelint[\s._-]+)(?i:(ignore|pair))(?:\s|$)`)
)

// parse reads a comment, slashes included, and reports whether it is meant as a directive.
func parse(comment string) (directive, bool) {
	if !strings.HasPrefix(comment, "//"+namespace) {
		if match := afterOtherTool.FindStringSubmatch(comment); match != nil {
			comment = match[1]
		}
	}
	text, ok := strings.CutPrefix(comment, "//"+namespace)
	if !ok {
		return parseMistyped(comment)
	}
	if len(comment) > maxLength {
		return malformed("the directive is %d bytes long, and the limit is %d", len(comment), maxLength), true
	}
	words := strings.Fields(text)
	if len(words) == 0 || !strings.HasPrefix(text, words[0]) {
		return malformed("want ignore or pair right after %q", namespace), true
	}
	switch verb(words[0]) {
	case verbIgnore:
		return parseIgnore(words[1:]), true
	case verbPair:
		return parsePair(words[1:]), true
	default:
		return malformed("unknown directive %q: want ignore or pair", words[0]), true
	}
}

// parseMistyped catches a directive with the wrong spaces, letter case or separator.
func parseMistyped(comment string) (directive, bool) {
	match := mistyped.FindStringSubmatch(comment)
	switch {
	case match == nil:
		return directive{}, false
	case strings.HasPrefix(comment, "// "+namespace+strings.ToLower(match[1])):
		return directive{err: errors.New("remove the space after the slashes")}, true
	}
	return malformed("write //%s%s, in lower case and with no spaces", namespace, strings.ToLower(match[1])), true
}

func parseIgnore(args []string) directive {
	if len(args) == 0 {
		return malformed("ignore needs a rule and a reason")
	}
	if strings.Contains(args[0], ",") {
		return malformed("ignore takes one rule, not %q: write one directive for each", args[0])
	}
	// Slashes may introduce the reason, as they do after nolint, but are not one.
	if strings.Trim(strings.Join(args[1:], ""), "/") == "" {
		return malformed("ignore needs a reason after %q", args[0])
	}
	return directive{verb: verbIgnore, rule: args[0]}
}

func parsePair(args []string) directive {
	if remark := slices.IndexFunc(args, func(word string) bool { return strings.HasPrefix(word, "//") }); remark >= 0 {
		args = args[:remark]
	}
	if len(args) != 2 {
		return malformed("pair needs two names, START and STOP")
	}
	start, stop := args[0], args[1]
	parts := strings.Split(start, ".")
	if len(parts) > 3 || slices.ContainsFunc(parts, func(part string) bool { return !token.IsIdentifier(part) }) {
		return malformed("START must be Func, Type.Method, pkg.Func or pkg.Type.Method, not %q", start)
	}
	if !token.IsIdentifier(stop) {
		return malformed("STOP must be the bare name of a method, not %q", stop)
	}
	return directive{verb: verbPair, start: start, stop: stop}
}

func malformed(format string, args ...any) directive {
	return directive{err: fmt.Errorf(format, args...)}
}
