package dump

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	runtimeHeader = regexp.MustCompile(`goroutine (\d+)(?: gp=\S+ m=\S+(?: mp=\S+)?)? \[(.+)\]:$`)
	goleakHeader  = regexp.MustCompile(`Goroutine (\d+) in state (.+), with \S+ on top of the stack:$`)
	panicLine     = regexp.MustCompile(`(?:panic(?: serving \S+)?|fatal error): (.+?)(?: \[recovered.*\])?$`)
	stateRemarks  = strings.NewReplacer(" (leaked)", "", " (scan)", "", " (durable)", "")
)

// parseHeader returns a stack without frames if line begins a goroutine.
func parseHeader(line string) (id string, stack *Stack) {
	match := matchIf(strings.HasSuffix(line, " on top of the stack:"), goleakHeader, line)
	byGoleak := match != nil
	if !byGoleak {
		match = matchIf(strings.HasSuffix(line, "]:"), runtimeHeader, line)
	}
	if match == nil {
		return "", nil
	}
	status, _, _ := strings.Cut(match[2], " labels:{")
	state, details, _ := strings.Cut(status, ", ")
	stack = &Stack{
		State:  stateRemarks.Replace(state),
		Leaked: byGoleak || strings.Contains(state, "(leaked)") || strings.Contains(line, "leaked goroutine: "),
	}
	if stack.State == "runnable" || stack.State == "preempted" {
		stack.State = Running
	}
	if minutes, _, ok := strings.Cut(details, " minutes"); ok {
		stack.Minutes, _ = positive(minutes)
	}
	return match[1], stack
}

func parsePanic(line string) (message string, ok bool) {
	match := matchIf(strings.Contains(line, "panic") || strings.Contains(line, "fatal error"), panicLine, line)
	if match == nil {
		return "", false
	}
	return match[1], true
}

// A call is the first of the two lines of a frame.
type call struct {
	function string
	creates  bool
}

// parseCall reads "main.(*T).run(0x1, {0x2, 0x3})" or "created by main.start in goroutine 1".
func parseCall(line string) (call, bool) {
	if _, rest, ok := strings.Cut(line, "created by "); ok {
		function, _, _ := strings.Cut(rest, " ")
		return call{function: function, creates: true}, strings.Contains(function, ".")
	}
	arguments := strings.LastIndexByte(line, '(')
	if arguments < 0 || !strings.HasSuffix(line, ")") {
		return call{}, false
	}
	_, function := cutLastField(line[:arguments])
	return call{function: function}, function == "panic" || strings.Contains(function, ".")
}

// parseLocation reads "/src/main.go:12 +0x1d fp=0x1 sp=0x2 pc=0x3", in which the last four are optional.
func parseLocation(line string) (Frame, bool) {
	hasAddress := false
	for _, prefix := range []string{"pc=0x", "sp=0x", "fp=0x", "+0x"} {
		if rest, field := cutLastField(line); strings.HasPrefix(field, prefix) {
			line, hasAddress = rest, true
		}
	}
	colon := strings.LastIndexByte(line, ':')
	number, ok := positive(line[colon+1:])
	if colon < 0 || !ok {
		return Frame{}, false
	}
	// A space may be in the path or end a log's prefix. The runtime's tab, or a root at the start, tells which.
	_, file := cutLastField(line[:colon])
	if tab := strings.LastIndexByte(line[:colon], '\t'); tab >= 0 {
		file = strings.TrimSpace(line[tab+1 : colon])
	} else if strings.HasPrefix(line, "/") || strings.HasPrefix(line[1:], ":/") {
		file = line[:colon]
	}
	return Frame{File: file, Line: number}, file != "" && (hasAddress || strings.HasSuffix(file, ".go"))
}

func cutLastField(text string) (rest, field string) {
	at := strings.LastIndexAny(text, " \t")
	return text[:max(at, 0)], text[at+1:]
}

func positive(digits string) (int, bool) {
	n, err := strconv.ParseUint(digits, 10, 31)
	if err != nil {
		return 0, false
	}
	return int(n), n > 0
}
