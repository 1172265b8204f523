package known

import "embed"

// The files are Go source, which package summary compiles. A function that is declared without a body has its entry
// in the tables. Failing that it is harmless if its name begins with "unknown", and otherwise it is unseen code.
//
//go:embed bodies
var bodies embed.FS

var bodyFiles = map[string]string{
	"golang.org/x/sync/errgroup":                "errgroup",
	"k8s.io/apimachinery/pkg/util/wait":         "wait",
	"k8s.io/client-go/tools/portforward":        "portforward",
	"sigs.k8s.io/controller-runtime/pkg/source": "source",
}

// Bodies returns the source of a library's hand-written summaries, or "". They take precedence over the tables.
func Bodies(pkgPath string) string {
	if name, ok := bodyFiles[pkgPath]; ok {
		return readBodies(name)
	}
	return ""
}

// Declarations returns the part of a standard package that the Bodies use, as source, or "".
func Declarations(pkgPath string) string { return readBodies("std/" + pkgPath) }

func readBodies(name string) string {
	source, _ := bodies.ReadFile("bodies/" + name + ".go.txt")
	return string(source)
}
