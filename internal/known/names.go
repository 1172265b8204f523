package known

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// exportedFunc finds the receiver's type and the name of each exported function in hand-written source.
var exportedFunc = regexp.MustCompile(`(?m)^func (?:\(\w+ \*(\w+)\) )?([A-Z]\w*)`)

// Names returns all that the tables and bodies name in libraries, so that tests can hold it to them.
// Each is an import path, a dot and a pattern, as in an entry; or a type, variable or field instead of the pattern.
func Names() []string {
	names := slices.Concat(
		interrupts, derivers, neverReady, reconcileTimeouts,
		slices.Collect(maps.Keys(handles)), slices.Collect(maps.Keys(callbackFields)),
	)
	for _, result := range callbackResults {
		names = append(names, strings.TrimPrefix(result, "[]"))
	}
	for _, table := range []map[string][]entry{standard, modules, kubernetes} {
		for pkgPath, entries := range table {
			for _, e := range entries {
				for pattern := range strings.FieldsSeq(e.patterns) {
					names = append(names, pkgPath+"."+pattern)
				}
			}
		}
	}
	for pkgPath := range bodyFiles {
		for _, match := range exportedFunc.FindAllStringSubmatch(Bodies(pkgPath), -1) {
			names = append(names, pkgPath+"."+strings.TrimPrefix(match[1]+"."+match[2], "."))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
