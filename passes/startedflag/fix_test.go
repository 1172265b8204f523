package startedflag_test

import (
	"testing"

	"github.com/lifecyclelint/lifecyclelint/internal/fixtest"
)

func TestFixes(t *testing.T) {
	fixtest.Run(t, "startedflag")
}
