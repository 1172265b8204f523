package summary

import (
	"cmp"
	"fmt"
	"go/types"
	"hash/fnv"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

// A Kind says what a Decl declares.
type Kind uint8

// The kinds of declaration.
const (
	Body     Kind = iota // a function with its summary
	Stub                 // a function of which only Decl.Summary is known
	Abstract             // a method of an interface
	Type
	Field
	Global
)

// A Decl is one declaration in the source of summaries.
type Decl struct {
	// ID is its identifier in that source. It does not depend on which package wrote the Decl.
	ID   string
	Kind Kind
	// Path and Package are the import path and name of the original's package, and Name is its own.
	Path, Package, Name string
	// Source is what follows the identifier in the declaration.
	Source string

	// Method is set for a function whose first parameter is a receiver.
	Method   bool
	Variadic bool
	Summary  known.Summary
	// Size counts the instructions of a Body and its closures.
	Size int
	// Concurrent is set for a Body that does more than guard or iterate.
	Concurrent bool

	// Owner is the ID of a field's struct.
	Owner string
	// Rewritten is set for a field that code without a summary can change.
	Rewritten bool
	// Sealed is set for a field that nothing but summaries can get at.
	Sealed bool
}

// A Library is a list of declarations, sorted by ID, that has all that they name.
type Library []Decl

// Has reports whether the library has a summary of fn.
func (l Library) Has(fn *types.Func) bool {
	decl := l.find(funcID(fn))
	return decl != nil && decl.Kind == Body
}

func (l Library) find(id string) *Decl {
	if i, ok := slices.BinarySearchFunc(l, id, func(d Decl, id string) int { return cmp.Compare(d.ID, id) }); ok {
		return &l[i]
	}
	return nil
}

func libraryOf(decls map[string]*Decl) Library {
	var library Library
	for _, decl := range decls {
		library = append(library, *decl)
	}
	slices.SortFunc(library, func(a, b Decl) int { return cmp.Compare(a.ID, b.ID) })
	return library
}

func newDecl(id string, kind Kind, obj types.Object) *Decl {
	decl := &Decl{ID: id, Kind: kind, Name: obj.Name()}
	if obj.Pkg() != nil {
		decl.Path, decl.Package = obj.Pkg().Path(), obj.Pkg().Name()
	}
	return decl
}

// merged returns all that two packages say of one declaration. Either may be nil.
func merged(a, b *Decl) *Decl {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	both := *a
	if b.Kind == Body && a.Kind != Body {
		both = *b
	}
	if both.Summary.IsZero() && a.Kind == b.Kind {
		both.Summary = b.Summary
	}
	both.Rewritten, both.Sealed = a.Rewritten || b.Rewritten, a.Sealed || b.Sealed
	return &both
}

// gather adds to decls the declaration with the given ID, and all that it names.
func gather(decls map[string]*Decl, id string, find func(id string) *Decl) {
	if decls[id] != nil {
		return
	}
	if decl := find(id); decl != nil {
		decls[id] = decl
		for named := range decl.names() {
			gather(decls, named, find)
		}
	}
}

// names yields the words of d that have the form of an ID.
func (d *Decl) names() iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range strings.FieldsFuncSeq(d.Owner+" "+d.Source, isPunctuation) {
			if len(word) == idLength && unicode.IsUpper(rune(word[0])) && !yield(word) {
				return
			}
		}
	}
}

func isPunctuation(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// An ID is one of these letters, and a hash of what identifies the original.
const (
	funcPrefix      = 'F'
	typePrefix      = 'T'
	interfacePrefix = 'I'
	variablePrefix  = 'V'

	idLength = 13
)

func newID(prefix rune, parts ...string) string {
	hash := fnv.New64a()
	for _, part := range parts {
		fmt.Fprintln(hash, part)
	}
	sum := hash.Sum64()
	return fmt.Sprintf("%c%012x", prefix, (sum^sum>>48)&(1<<48-1))
}

// funcID includes the arity, so that a hand-written summary is not used for a version that it does not fit.
func funcID(fn *types.Func) string {
	sig := fn.Signature()
	return newID(funcPrefix, pathOf(fn), known.Name(fn), fmt.Sprint(sig.Params().Len(), sig.Results().Len()))
}

func globalID(global types.Object) string {
	return newID(variablePrefix, pathOf(global), global.Name())
}

// structID identifies a struct type, with or without a name.
func structID(t types.Type) string {
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return namedID(typePrefix, named)
	}
	return newID(typePrefix, types.TypeString(t.Underlying(), nil))
}

func namedID(prefix rune, named *types.Named) string {
	obj := named.Obj()
	if obj.Pkg() != nil && obj.Parent() != nil && obj.Parent() != obj.Pkg().Scope() {
		// Two functions may each declare a type of this name.
		return newID(prefix, pathOf(obj), obj.Name(), types.TypeString(named.Origin().Underlying(), nil))
	}
	return newID(prefix, pathOf(obj), obj.Name())
}

func pathOf(obj types.Object) string {
	if obj.Pkg() == nil {
		return ""
	}
	return obj.Pkg().Path()
}
