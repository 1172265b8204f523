// Package golangci is the golangci-lint module plugin. Importing it registers
// the linter "lifecyclelint"; docs/ci.md shows how to build and configure it.
package golangci

import (
	"errors"
	"fmt"
	"slices"

	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/passes"
)

const linterName = "lifecyclelint"

func init() { register.Plugin(linterName, newPlugin) }

// settings is the part of .golangci.yml at linters.settings.custom.lifecyclelint.settings.
type settings struct {
	Strict      bool     `json:"strict"`
	UnsafeFixes bool     `json:"unsafe-fixes"`
	Rules       []string `json:"rules"` // nil means all
	Disable     []string `json:"disable"`
}

func (s settings) analyzers() ([]*analysis.Analyzer, error) {
	chosen, err := passes.New(passes.Config{Strict: s.Strict, UnsafeFixes: s.UnsafeFixes, Rules: s.Rules})
	if err != nil {
		return nil, fmt.Errorf("rules: %w", err)
	}
	if _, err := passes.New(passes.Config{Rules: s.Disable}); err != nil {
		return nil, fmt.Errorf("disable: %w", err)
	}
	chosen = slices.DeleteFunc(chosen, func(rule *analysis.Analyzer) bool { return slices.Contains(s.Disable, rule.Name) })
	if len(chosen) == 0 {
		return nil, errors.New("rules and disable leave no rule to run")
	}
	return chosen, nil
}

type plugin struct{ rules []*analysis.Analyzer }

func newPlugin(raw any) (register.LinterPlugin, error) {
	s, err := register.DecodeSettings[settings](raw)
	if err != nil {
		return nil, fmt.Errorf("%w (the settings are strict, unsafe-fixes, rules and disable)", err)
	}
	rules, err := s.analyzers()
	if err != nil {
		return nil, err
	}
	return plugin{rules}, nil
}

func (p plugin) BuildAnalyzers() ([]*analysis.Analyzer, error) {
	return []*analysis.Analyzer{combine(model.Analyzer, p.rules)}, nil
}

func (plugin) GetLoadMode() string { return register.LoadModeTypesInfo }
