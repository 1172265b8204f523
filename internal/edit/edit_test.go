package edit_test

import (
	"testing"

	"github.com/lifecyclelint/lifecyclelint/internal/fixtest"
)

// TestEdits sends awkward imports, layouts and Go versions through the fixes of real rules.
func TestEdits(t *testing.T) {
	fixtest.Run(t, "")
}
