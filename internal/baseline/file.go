package baseline

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	headerPrefix = "lifecyclelint baseline"
	version      = 1
	// maxSize is far above any real baseline, and stops a wrong path from filling memory.
	maxSize = 16 << 20
)

// ErrEmpty is the error for a file that holds nothing but white space.
var ErrEmpty = errors.New("the file is empty, not a baseline")

var (
	headerLine  = regexp.MustCompile(`^lifecyclelint\s+baseline\s+([1-9]\d*)$`)
	entryLine   = regexp.MustCompile(`^(\S+)\s+(\S+)\s+([a-z][a-z0-9]*)\s+(".*")$`)
	mergeMarker = regexp.MustCompile(`^(<{7}|={7}|>{7}|\|{7})`)
)

// String returns the entry as a line of a baseline.
func (e Entry) String() string {
	return fmt.Sprintf("%s %s %s %q", e.Package, e.Function, e.Rule, e.Code)
}

// Format returns the text of a baseline with these entries.
func Format(entries []Entry) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s %d\n# One known finding a line: package, function, rule, code.\n", headerPrefix, version)
	for _, entry := range sorted(entries) {
		fmt.Fprintln(&text, entry)
	}
	return text.String()
}

// Read returns the entries of the baseline at path.
func Read(path string) ([]Entry, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, string(data))
}

// Parse reads the text of a baseline. Its errors start with name and the line.
func Parse(name, text string) ([]Entry, error) {
	if len(text) > maxSize {
		return nil, fmt.Errorf("%s: larger than the %d MiB that a baseline may have", name, maxSize>>20)
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff"))
	if strings.TrimSpace(text) == "" {
		return nil, fmt.Errorf("%s:1: %w", name, ErrEmpty)
	}
	var entries []Entry
	sawHeader := false
	for i, line := range strings.Split(text, "\n") {
		var err error
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case !utf8.ValidString(line) || strings.Contains(line, "\x00"):
			err = errors.New("not UTF-8 text: save the baseline as UTF-8")
		case mergeMarker.MatchString(line):
			err = errors.New("merge conflict marker: keep the lines of both sides and delete the markers")
		case !sawHeader || headerLine.MatchString(line): // the baselines of shards may be concatenated
			sawHeader, err = true, checkHeader(line)
		default:
			var entry Entry
			entry, err = parseEntry(line)
			entries = append(entries, entry)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
	}
	if !sawHeader {
		return nil, fmt.Errorf("%s:1: %w", name, checkHeader(""))
	}
	return entries, nil
}

func checkHeader(line string) error {
	match := headerLine.FindStringSubmatch(line)
	switch {
	case match == nil:
		return fmt.Errorf(`not a baseline: it should start with "%s %d"`, headerPrefix, version)
	case match[1] != strconv.Itoa(version):
		return fmt.Errorf("format version %.20s is newer than this release reads (%d): upgrade lifecyclelint", match[1], version)
	}
	return nil
}

func parseEntry(line string) (Entry, error) {
	match := entryLine.FindStringSubmatch(line)
	if match == nil {
		return Entry{}, fmt.Errorf(`malformed entry %.80q: want PACKAGE FUNCTION RULE "CODE"`, line)
	}
	code, err := strconv.Unquote(match[4])
	if err != nil {
		return Entry{}, fmt.Errorf("malformed entry: the code %.80q is not one Go string", match[4])
	}
	return Entry{match[1], match[2], match[3], code}, nil
}
