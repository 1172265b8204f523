package dump

import (
	"strconv"
	"strings"
)

// quotedTexts returns the strings in line that hold line breaks. That is how
// structured logs and go test -json carry a stack, whole or a line at a time.
func quotedTexts(line string) []string {
	if !strings.Contains(line, `\n`) {
		return nil
	}
	var texts []string
	for {
		start := strings.IndexByte(line, '"')
		if start < 0 {
			break
		}
		quoted, err := strconv.QuotedPrefix(line[start:])
		if err != nil {
			break
		}
		if text, err := strconv.Unquote(quoted); err == nil && strings.Contains(text, "\n") {
			texts = append(texts, text)
		}
		line = line[start+len(quoted):]
	}
	return texts
}
