// Package directive reads the comments through which users talk to the linter.
//
// # Analyzer directive
//
// directive: report lifecyclelint comments that are malformed and so do nothing
//
// There are two directives. One hides a rule's finding on its own line or,
// if it stands alone, on the line below:
//
//	//lifecyclelint:ignore RULE reason
//
// The other says that what START starts must be stopped by the method STOP:
//
//	//lifecyclelint:pair START STOP
//
// A directive with a mistake in it has no effect. This one hides nothing,
// because it gives no reason:
//
//	close(s.done) //lifecyclelint:ignore doubleclose
//
// This one is right:
//
//	close(s.done) //lifecyclelint:ignore doubleclose only main calls Stop, once
//
// Also reported: an unknown rule or directive, stray spaces or capitals, a
// START or STOP that does not resolve, a START whose meaning is built in, a STOP
// that is known only to wait, and a directive of over 1024 bytes.
// An ignore that hides nothing is reported by the rule that it names.
//
// The analyzer stays silent in generated files. It offers no fix.
package directive

import _ "embed" // for Source

// Source is the text of this file, which holds the analyzer's page.
//
//go:embed doc.go
var Source string
