package broken // want "could not check all of package broken: in broken: panic: boom"

func F() {}
