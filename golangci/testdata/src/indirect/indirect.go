package indirect // want "could not check all of package indirect: in broken: panic: boom"

import _ "importer"

func F() {} // want "found by sound"
