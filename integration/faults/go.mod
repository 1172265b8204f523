module github.com/lifecyclelint/lifecyclelint/integration/faults

go 1.26.0
