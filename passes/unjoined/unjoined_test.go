package unjoined_test

import (
	"testing"

	"github.com/lifecyclelint/lifecyclelint/internal/ruletest"
)

func TestCases(t *testing.T) {
	ruletest.Run(t, "unjoined")
}
