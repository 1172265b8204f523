package explain

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

var nameDecorations = strings.NewReplacer("(*", "", ")", "", "[...]", "", "-", ".")

// isIn reports whether the frame's name is that of function, or of a closure or an inlined copy of it.
func (f *frame) isIn(function string) bool {
	return strings.Contains("."+nameDecorations.Replace(f.Name())+".", "."+function+".")
}

// contradiction says how the source at f differs from what the dump has there, or returns "".
func (src *source) contradiction(s *stack, f *frame) string {
	l := src.at(f)
	if l == nil {
		return f.missing
	}
	where := fmt.Sprintf("%s:%d", path.Base(f.File), f.Line)
	switch {
	case l.function == nil || l.function.name != "" && !f.isIn(l.function.name):
		return where + " is not in " + f.Name()
	case f == s.creator && !l.startsGo:
		return where + " has no go statement"
	case f == s.site && s.isAtOperation() && len(l.blockedAt(s)) == 0:
		return where + " has no " + s.State
	}
	return ""
}

// isAtOperation reports whether the dump alone shows that the site's line has an operation.
func (s *stack) isAtOperation() bool {
	if s.callee != nil {
		return false // a method of package sync may be called through an interface
	}
	return strings.HasPrefix(s.State, "chan ") || strings.HasPrefix(s.State, "select")
}

// otherVersion says so if the dump's copy of the dependency that f is in is not the one in use.
func (f *frame) otherVersion() string {
	match := moduleVersion.FindStringSubmatch(f.File)
	if match == nil || f.pkg.dependency() == "" {
		return ""
	}
	version := strings.ReplaceAll(match[1], "!", "") // the module cache's mark for a capital
	for module := f.pkg.Module; module != nil; module = module.Replace {
		if strings.EqualFold(version, module.Version) {
			return ""
		}
	}
	return "the dump has version " + version + ", and this module uses " + f.pkg.dependency()
}

// mismatches lists the differences at the frames that a group shows.
func (src *source) mismatches(s *stack) []string {
	var found []string
	for _, f := range []*frame{s.site, s.ownCaller(), s.creator} {
		if f == nil {
			continue
		}
		for _, text := range []string{f.otherVersion(), src.contradiction(s, f)} {
			if text != "" && !slices.Contains(found, text) {
				found = append(found, text)
			}
		}
	}
	return found
}
