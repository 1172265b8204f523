package ignores

func bug() bool { return true }
func doubt()    {}

func sameLine() {
	bug() //lifecyclelint:ignore toy it covers this line only
	bug() // want `^bug \(toy\)$`
}

func lineBelow() {
	//lifecyclelint:ignore toy it covers the next line only
	_ = bug() && bug()
	bug() // want "bug"
}

func stacked() {
	// A remark.
	//lifecyclelint:ignore toy the reason
	// may go on.
	//lifecyclelint:ignore other another rule's business
	bug()
}

func afterABrace() {
	if bug() { //lifecyclelint:ignore toy the condition, not the body
		bug() // want "bug"
	}
}

func afterAClause() {
	switch {
	default: //lifecyclelint:ignore toy not alone on its line // want "hides no finding"
		bug() // want "bug"
	}
}

func strictOnly() {
	doubt() //lifecyclelint:ignore toy in use, though strict findings are off
	doubt()
}

func stale() {
	//lifecyclelint:ignore toy a blank line ends its reach // want `^this ignore directive hides no finding \(toy\)$`

	bug() // want "bug"

	//lifecyclelint:ignore toy the first does the work
	bug() //lifecyclelint:ignore toy so the second is spare // want "hides no finding"
}

//lifecyclelint:ignore toy it does not cover a whole function // want "hides no finding"
func whole() {
	bug() // want "bug"
}

func withoutEffect() {
	bug() //lifecyclelint:ignore other not this rule // want "bug"

	//lifecyclelint:ignore toy
	bug() // want "bug"
}

func renumbered() {
	//lifecyclelint:ignore toy lines are counted as they stand in the file
//line ignores.go:900
	bug()
}
