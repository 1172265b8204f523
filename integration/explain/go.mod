module github.com/lifecyclelint/lifecyclelint/integration/explain

go 1.26.0
