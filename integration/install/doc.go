// Package install tests the ways in which the linter reaches a user's project:
// go install, go tool, the GitHub action and the pre-commit hook.
package install
