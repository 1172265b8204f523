# This needs a golangci-lint with the plugin built in: see .custom-gcl.yml, or .ci/run.
version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - lifecyclelint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - dupl
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - intrange
    - makezero
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - predeclared
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    custom:
      lifecyclelint:
        type: module
        description: Finds goroutines that can get stuck, panic or outlive their owner.
    depguard:
      rules:
        runtime:
          files: ["**/lifecycle/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd]
        rules:
          files: ["**/passes/*/*.go", "!$test"]
          deny:
            - pkg: github.com/lifecyclelint/lifecyclelint/passes
              desc: rules never import each other; what they share belongs in the model
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    gocognit:
      min-complexity: 30
    govet:
      enable: [nilness, unusedwrite]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      - path: examples/leaky-operator/ # its bugs are its purpose
        linters: [lifecyclelint]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/lifecyclelint/lifecyclelint]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
  uniq-by-line: false
