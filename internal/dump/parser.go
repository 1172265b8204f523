package dump

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// messageReach is how many lines may stand between the message of a panic and its stack.
const messageReach = 8

// A parser reads every line from its end, so that a log's prefix does not matter.
// Other lines may come between those of a stack.
type parser struct {
	stacks  []*Stack
	byKey   map[string]*Stack
	counted map[sighting]bool
	profile profile

	// current is the stack being read, or nil. It has no id in a profile.
	current *Stack
	id      string
	// call is the function whose location comes next.
	call call

	message    string
	messageAge int
}

// A sighting keeps a goroutine from being counted again in a log with several dumps.
type sighting struct {
	id    string
	stack *Stack
}

func newParser() *parser {
	return &parser{byKey: map[string]*Stack{}, counted: map[sighting]bool{}, profile: profile{counts: map[*Stack]int{}}}
}

var (
	// pasteMarks are what terminals and web pages put in the place of line breaks and spaces.
	pasteMarks = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ")
	colourCode = regexp.MustCompile("\x1b\\[[0-9;]*m")
)

func (p *parser) readText(text string) {
	for line := range strings.Lines(pasteMarks.Replace(text)) {
		if strings.Contains(line, "\x1b") {
			line = colourCode.ReplaceAllString(line, "")
		}
		p.readLine(strings.TrimSpace(line))
	}
}

func (p *parser) readLine(line string) {
	if id, stack := parseHeader(line); stack != nil {
		p.beginStack(id, stack)
		return
	}
	if texts := quotedTexts(line); len(texts) > 0 {
		for _, text := range texts {
			p.readText(text)
		}
		return
	}
	p.messageAge++
	if message, ok := parsePanic(line); ok {
		p.message, p.messageAge = message, 0
	} else if !p.readProfileLine(line) && p.current != nil && p.id != "" {
		p.readTracebackLine(line)
	}
}

func (p *parser) beginStack(id string, stack *Stack) {
	if p.current != nil && p.id == id && len(p.current.Frames) == 0 {
		stack.Leaked = stack.Leaked || p.current.Leaked // goleak before v1.3 prints both headers
	}
	p.finishStack()
	if stack.State == Running && p.message != "" && p.messageAge <= messageReach {
		stack.Panicked, stack.Message = true, p.message
	}
	p.message = ""
	if id != "0" { // a thread's own stack
		p.current, p.id = stack, id
	}
}

func (p *parser) readTracebackLine(line string) {
	if strings.Contains(line, "[originating from goroutine ") {
		p.finishStack()
		return
	}
	if call, ok := parseCall(line); ok {
		p.call = call
		return
	}
	frame, ok := parseLocation(line)
	if !ok || p.call.function == "" {
		return
	}
	frame.Function = p.call.function
	if p.call.creates {
		p.current.Creator = frame
	} else {
		p.current.Frames = append(p.current.Frames, frame)
	}
	if p.call.creates || frame.Function == "main.main" {
		p.finishStack()
	}
	p.call = call{}
}

func (p *parser) finishStack() {
	stack, id := p.current, p.id
	p.current, p.id, p.call = nil, "", call{}
	if stack == nil {
		return
	}
	stack.dropRecovery()
	if len(stack.Frames) == 0 {
		return
	}
	key, count := stack.key(), stack.Count
	known := p.byKey[key]
	if known == nil {
		known, stack.Count = stack, 0
		p.byKey[key], p.stacks = stack, append(p.stacks, stack)
	}
	known.Minutes = max(known.Minutes, stack.Minutes)
	if id == "" {
		p.profile.counts[known] += count
		known.Count = max(known.Count, p.profile.counts[known])
	} else if seen := (sighting{id, known}); !p.counted[seen] {
		p.counted[seen] = true
		known.Count++
	}
}

// dropRecovery removes the deferred calls that were reporting a panic. One that is blocked is where the goroutine is.
func (s *Stack) dropRecovery() {
	if s.State != Running {
		return
	}
	for i, frame := range slices.Backward(s.Frames) {
		if frame.Function == "panic" {
			s.Panicked, s.Frames = true, s.Frames[i+1:]
			return
		}
	}
}

func (s *Stack) key() string {
	var key strings.Builder
	write := func(parts ...string) {
		for _, part := range parts {
			key.WriteString(part)
			key.WriteByte('\n')
		}
	}
	write(s.State, s.Message, strconv.FormatBool(s.Leaked), strconv.FormatBool(s.Panicked))
	for _, frame := range s.Frames {
		write(frame.Function, frame.File, strconv.Itoa(frame.Line))
	}
	write(s.Creator.Function, s.Creator.File, strconv.Itoa(s.Creator.Line))
	return key.String()
}
