# Copy to .github/workflows/lifecyclelint.yml.
name: lifecyclelint

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  lifecyclelint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: lifecyclelint/lifecyclelint@main # pin a tag or a commit
        with:
          all-modules: true
          # To accept today's findings, commit the output of
          # "lifecyclelint -write-baseline .lifecyclelint-baseline" and add:
          # baseline: .lifecyclelint-baseline
