# Copy to .golangci.yml, or merge into yours.
version: "2"

linters:
  enable: [lifecyclelint]
  settings:
    custom:
      lifecyclelint:
        type: module
        description: Finds goroutines that can get stuck, panic or outlive their owner.
        settings:
          strict: false
          unsafe-fixes: false
          disable: []

# By default golangci-lint shows one issue a line, 3 with the same text and 50 from each linter.
issues:
  uniq-by-line: false
  max-same-issues: 0
  max-issues-per-linter: 0
