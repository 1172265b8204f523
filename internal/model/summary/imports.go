package summary

import (
	"go/types"
	"slices"
)

// Imports holds the summaries that one package can use: those of its direct imports, and the hand-written ones.
type Imports struct {
	libraries []Library
	// manuals holds the hand-written libraries that have been asked for so far.
	manuals []*manual
}

// NewImports combines the libraries of a package's direct imports, in an order that all drivers must share.
func NewImports(libraries []Library) *Imports { return &Imports{libraries: libraries} }

// body returns the summary of fn, or nil.
func (im *Imports) body(fn *types.Func) *Decl {
	m := manualOf(pathOf(fn))
	if m == nil && len(im.libraries) == 0 {
		return nil
	}
	if m != nil && !slices.Contains(im.manuals, m) {
		im.manuals = append(im.manuals, m)
	}
	if decl := im.find(funcID(fn)); decl != nil && decl.Kind == Body {
		return decl
	}
	return nil
}

func (im *Imports) find(id string) *Decl {
	var decl *Decl
	for _, m := range im.manuals {
		decl = merged(decl, m.library.find(id))
	}
	for _, library := range im.libraries {
		decl = merged(decl, library.find(id))
	}
	return decl
}
