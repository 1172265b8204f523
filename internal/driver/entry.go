package driver

import (
	"bytes"
	"encoding/gob"
	"reflect"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
)

// An entry is what the cache holds of a unit, other than its types.
type entry struct {
	Found  outcome.Outcome
	Broken string
	// Contents holds each Fix.Content once, by the name of its file.
	Contents map[string]string
	// Facts is encoded on its own, so that it is decoded only for an importer that has changed.
	Facts []byte
}

// encodeEntry gives no bytes for the commonest unit, of which there is nothing to say.
func encodeEntry(u *unit) ([]byte, error) {
	e := entry{Found: u.found, Broken: u.broken}
	if u.facts == nil && reflect.ValueOf(e).IsZero() {
		return nil, nil
	}
	e.Contents = map[string]string{}
	withoutContents := func(findings []outcome.Finding) []outcome.Finding {
		findings = slices.Clone(findings)
		for i, finding := range findings {
			if finding.Fix != nil {
				fix := *finding.Fix
				e.Contents[fix.File], fix.Content = fix.Content, ""
				findings[i].Fix = &fix
			}
		}
		return findings
	}
	e.Found.Findings, e.Found.Unreported = withoutContents(e.Found.Findings), withoutContents(e.Found.Unreported)
	var facts, whole bytes.Buffer
	if u.facts != nil {
		if err := gob.NewEncoder(&facts).Encode(u.facts); err != nil {
			return nil, err
		}
		e.Facts = facts.Bytes()
	}
	err := gob.NewEncoder(&whole).Encode(e)
	return whole.Bytes(), err
}

func decodeEntry(data []byte) (*entry, error) {
	e := new(entry)
	if len(data) == 0 {
		return e, nil
	}
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(e); err != nil {
		return nil, err
	}
	for _, finding := range slices.Concat(e.Found.Findings, e.Found.Unreported) {
		if finding.Fix != nil {
			finding.Fix.Content = e.Contents[finding.Fix.File]
		}
	}
	return e, nil
}
