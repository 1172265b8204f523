package driver

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"go/types"
	"slices"

	"golang.org/x/tools/go/gcexportdata"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
)

// A reuse says how much of the cache an attempt relies on.
type reuse int

const (
	reuseAll     reuse = iota
	reuseEntries       // types are checked from source
)

// errDoubt ends an attempt whose answer could differ from that of one with less reuse.
var errDoubt = errors.New("the cache may have changed the answer")

// processAll returns the units of the listing, each processed or recalled from the cache.
func (s *session) processAll(ctx context.Context, listing []*listed) ([]*unit, error) {
	if s.Cache != nil && s.Why == nil {
		for _, level := range []reuse{reuseAll, reuseEntries} {
			units := newGraph(listing)
			if err := s.processChanged(ctx, units, level); !errors.Is(err, errDoubt) {
				return units, err
			}
		}
	}
	units := newGraph(listing)
	return units, schedule(ctx, units, s.process, s.Progress)
}

func (s *session) processChanged(ctx context.Context, units []*unit, level reuse) error {
	hashes, err := s.hashFiles(ctx, units)
	if err != nil {
		return err
	}
	var changed []*unit
	worthTypes := map[*unit]bool{}
	for _, u := range units {
		u.hashes = hashes
		if u.key = s.keyOf(u); !s.recall(u) {
			changed = append(changed, u)
		}
		// Only the user's own packages change often, so only the types of their imports are worth the room.
		for _, imported := range u.imports {
			worthTypes[imported] = worthTypes[imported] || u.root || u.Module != nil && u.Module.Main
		}
	}
	decoded, err := s.revive(ctx, units, level, worthTypes)
	if err != nil {
		return err
	}
	// Stored types lack unexported names, and that shows in the wording of errors.
	doubtful := func(u *unit) bool { return decoded && u.checked && len(u.found.Failures) > 0 }
	err = schedule(ctx, changed, func(u *unit) {
		s.process(u)
		u.unrepeatable = u.unrepeatable || doubtful(u) ||
			slices.ContainsFunc(u.needs(), func(need *unit) bool { return need.unrepeatable })
		if !u.unrepeatable {
			s.store(u, worthTypes[u])
		}
	}, s.Progress)
	if err == nil && slices.ContainsFunc(changed, doubtful) {
		return errDoubt
	}
	return err
}

// recall takes the results of u from the cache. It does so only if all that u needs was
// recalled too, so that stored types never refer to a package that has yet to be checked.
func (s *session) recall(u *unit) bool {
	if slices.ContainsFunc(u.needs(), func(need *unit) bool { return need.recalled == nil }) {
		return false
	}
	data, ok := s.Cache.Get(u.key)
	if !ok {
		return false
	}
	e, err := decodeEntry(data)
	if err != nil {
		return false
	}
	u.recalled, u.found, u.broken = e, e.Found, e.Broken
	return true
}

func (s *session) store(u *unit, withTypes bool) {
	if withTypes {
		s.storeTypes(u)
	}
	if data, err := encodeEntry(u); err == nil {
		s.Cache.Put(u.key, data)
	}
}

func (s *session) storeTypes(u *unit) {
	var data bytes.Buffer
	if u.types != nil && u.types != types.Unsafe && gcexportdata.Write(&data, s.fset, u.types) == nil {
		s.Cache.Put(u.typesKey(), data.Bytes())
	}
}

// revive gives facts and types to the recalled units that the others need, and reports whether it decoded any types.
// Decoding adds to the packages that the types refer to, so it must be over before any analysis begins.
func (s *session) revive(ctx context.Context, units []*unit, level reuse, worthTypes map[*unit]bool) (bool, error) {
	needed, stored := s.findNeeded(units, level)
	for _, u := range units {
		var err error
		switch {
		case u.recalled == nil || u.broken != "":
			continue
		case u.path == "unsafe":
			u.types = types.Unsafe
		case !needed[u]:
			u.types = types.NewPackage(u.path, u.Name) // to hold what its importers' types mention
		case stored[u] != nil:
			err = s.decodeTypes(u, stored[u])
		default:
			if err = s.checkDeclarations(u); err == nil && worthTypes[u] && level == reuseAll {
				s.storeTypes(u)
			}
		}
		if err == nil && needed[u] && len(u.recalled.Facts) > 0 {
			u.facts = new(model.Facts)
			err = gob.NewDecoder(bytes.NewReader(u.recalled.Facts)).Decode(u.facts)
		}
		if ctx.Err() != nil {
			return false, ctx.Err()
		} else if err != nil {
			return false, errDoubt
		}
	}
	return len(stored) > 0, nil
}

// findNeeded returns the units that something to be checked from source needs, and the stored types of those.
func (s *session) findNeeded(units []*unit, level reuse) (needed map[*unit]bool, stored map[*unit][]byte) {
	needed, stored = map[*unit]bool{}, map[*unit][]byte{}
	for _, u := range slices.Backward(units) {
		if u.recalled != nil && needed[u] && level == reuseAll {
			if data, ok := s.Cache.Get(u.typesKey()); ok {
				stored[u] = data
			}
		}
		if u.recalled == nil || needed[u] && stored[u] == nil {
			for _, need := range u.needs() {
				needed[need] = true
			}
		}
	}
	return needed, stored
}

func (s *session) decodeTypes(u *unit, data []byte) (err error) {
	// Variants share a path, so each unit has its own view of which package a path stands for.
	view := map[string]*types.Package{}
	var add func(*unit)
	add = func(importer *unit) {
		for _, imported := range importer.imports {
			if view[imported.path] == nil {
				view[imported.path] = imported.types
				add(imported)
			}
		}
	}
	add(u)
	u.types, err = gcexportdata.Read(bytes.NewReader(data), s.fset, view, u.path)
	return err
}

func (s *session) checkDeclarations(u *unit) error {
	pkg, causes := s.parse(u, skimQuietly)
	if len(causes) > 0 || len(s.typeCheck(u, pkg)) > 0 || u.unrepeatable {
		return errDoubt
	}
	return nil
}
