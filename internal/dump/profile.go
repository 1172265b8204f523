package dump

import (
	"regexp"
	"strings"
)

var (
	profileTitle  = regexp.MustCompile(`(\w+) profile: (total 0$|total \d|\d+:)|--- (?:mutex|contention):$`)
	profileRecord = regexp.MustCompile(`(\d+) @(?: 0x[0-9a-f]+)+$`)
	profileFrame  = regexp.MustCompile(`#\s+0x[0-9a-f]+\s+(\S+)\+0x[0-9a-f]+\s+(.+):(\d+)$`)
)

// A profile is the debug=1 profile being read. Without a title, it is taken for one of goroutines.
type profile struct {
	// foreign is set for the profiles of other things, whose records look the same.
	foreign      bool
	leaks, empty bool
	// counts holds this profile's alone, since another may list the same goroutines.
	counts map[*Stack]int
}

// readProfileLine reports whether line is part of a profile.
func (p *parser) readProfileLine(line string) bool {
	mayBeTitle := strings.Contains(line, " profile: ") || strings.Contains(line, "--- ")
	if match := matchIf(mayBeTitle, profileTitle, line); match != nil {
		p.finishStack()
		p.profile = profile{foreign: !strings.HasPrefix(match[1], "goroutine"), counts: map[*Stack]int{}}
		p.profile.leaks, p.profile.empty = match[1] == "goroutineleak", match[2] == "total 0"
		return true
	}
	if match := matchIf(strings.Contains(line, " @ 0x"), profileRecord, line); match != nil {
		p.finishStack()
		if count, ok := positive(match[1]); ok && !p.profile.foreign {
			p.current = &Stack{Count: count, Leaked: p.profile.leaks}
		}
		return true
	}
	match := matchIf(p.current != nil && p.id == "", profileFrame, line)
	if match == nil {
		return false
	}
	if number, ok := positive(match[3]); ok {
		p.current.Frames = append(p.current.Frames, Frame{Function: match[1], File: match[2], Line: number})
	}
	return true
}

// matchIf spares most lines the cost of a regular expression.
func matchIf(likely bool, pattern *regexp.Regexp, line string) []string {
	if !likely {
		return nil
	}
	return pattern.FindStringSubmatch(line)
}
