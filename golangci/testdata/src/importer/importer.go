package importer // want "could not check all of package importer: in broken: panic: boom"

import _ "broken"

func F() {} // want "found by sound"
