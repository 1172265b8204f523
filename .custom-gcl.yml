# "golangci-lint custom" reads this and builds ./custom-gcl, with the plugin from this checkout.
version: v2.15.0
plugins:
  - module: github.com/lifecyclelint/lifecyclelint
    import: github.com/lifecyclelint/lifecyclelint/golangci
    path: .
