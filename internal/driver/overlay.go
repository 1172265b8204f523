package driver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

// An overlayFile is what the go command's -overlay flag names.
type overlayFile struct{ Replace map[string]string }

// overlayFlag matches within GOFLAGS, where quotes may stand around a whole flag.
var overlayFlag = regexp.MustCompile(`(?:^|\s)(?:--?overlay=(\S*)|'--?overlay=([^']*)'|"--?overlay=([^"]*)")`)

// readOverlayFlag makes the session read the files that go list sees. Relative paths count from dir.
func (s *session) readOverlayFlag(dir string) error {
	name := ""
	for _, match := range overlayFlag.FindAllStringSubmatch(s.toolchain.GOFLAGS, -1) {
		name = cmp.Or(match[1:]...)
	}
	if name == "" {
		return nil
	}
	var overlay overlayFile
	data, err := os.ReadFile(absolute(dir, name))
	if err == nil {
		err = json.Unmarshal(data, &overlay)
	}
	if err != nil {
		return fmt.Errorf("the overlay %s in GOFLAGS: %w", name, err)
	}
	s.replaced = map[string]string{}
	for file, replacement := range overlay.Replace {
		if replacement != "" { // which deletes the file
			replacement = absolute(dir, replacement)
		}
		s.replaced[respell(dir, absolute(dir, file))] = replacement
	}
	return nil
}

func (s *session) readFile(name string) ([]byte, error) {
	if content, ok := s.Overlay[name]; ok {
		return []byte(content), nil
	}
	return os.ReadFile(cmp.Or(s.replaced[name], name))
}

// writeOverlay stores both overlays in dir, and returns the file for go's -overlay flag.
func (s *session) writeOverlay(dir string) (string, error) {
	overlay := overlayFile{map[string]string{}}
	for file, content := range s.Overlay {
		overlay.Replace[file] = filepath.Join(dir, strconv.Itoa(len(overlay.Replace))+".go")
		if err := os.WriteFile(overlay.Replace[file], []byte(content), 0o600); err != nil {
			return "", err
		}
	}
	maps.Copy(overlay.Replace, s.replaced) // those files get no fixes, so the two have none in common
	data, err := json.Marshal(overlay)
	if err != nil {
		return "", err
	}
	index := filepath.Join(dir, "overlay.json")
	return index, os.WriteFile(index, data, 0o600)
}
