module github.com/lifecyclelint/lifecyclelint/integration/evaluation

go 1.26.0
