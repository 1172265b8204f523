// Package model describes the goroutines of one package for the rules.
package model

import (
	"go/ast"
	"go/token"
	"reflect"

	"golang.org/x/tools/go/analysis"
)

// Analyzer builds the model. It has no settings, so its facts suit every configuration.
var Analyzer = &analysis.Analyzer{
	Name:       "lifecyclemodel",
	Doc:        "describe the goroutines, channels and guards of a package",
	Run:        func(*analysis.Pass) (any, error) { return &Result{}, nil },
	ResultType: reflect.TypeFor[*Result](),
	FactTypes:  []analysis.Fact{new(Facts)},
}

// Facts is the only fact of Analyzer: a package fact, read from direct imports only.
type Facts struct{ Names []string }

// AFact marks Facts as an analysis fact.
func (*Facts) AFact() {}

// A Model answers questions about a package.
type Model struct{}

// A Result holds the models of one package, which are built on first use.
type Result struct{}

// Inspect calls visit with each model of the package, one caller at a time.
// A finding counts only if owns accepts its position. The error is an internal failure.
func (r *Result) Inspect(visit func(m *Model, owns func(token.Pos) bool)) error {
	visit(&Model{}, func(token.Pos) bool { return true })
	return nil
}

// A Skip is a function that was left out, whole or in part, for exceeding a budget.
type Skip struct {
	Pos      token.Pos
	Function string
}

// Skipped lists the functions that exceeded a budget.
func (r *Result) Skipped() []Skip { return nil }

// NeedsBodies reports whether a package can have facts, from syntax alone.
// The files must have their comments. imported returns nil for an import without facts.
func NeedsBodies(files []*ast.File, imported func(path string) *Facts) bool { return len(files) > 0 }
