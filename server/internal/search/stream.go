package search

// A change says that a stream was written, but not how. So the index keeps the IDs
// that the stream had, and works out the difference without walking the stream.

import (
	"slices"

	"github.com/fakestash/fakestash/server/internal/db"
	"github.com/fakestash/fakestash/store/stream"
)

// followStream queues what has changed in the stream, which is nil if it has gone.
func (ix *Index) followStream(tx *db.Tx, s *stream.Stream, replaced bool) {
	trimmed, now := len(ix.entries), tx.Now()
	if s != nil && !replaced && s.Len() > 0 {
		trimmed, _ = slices.BinarySearchFunc(ix.entries, s.Bounds().First, compareIDs)
	}
	for _, id := range ix.entries[:trimmed] {
		ix.enqueue(idText(id), nil, now)
	}
	ix.entries = ix.entries[trimmed:]
	if s == nil {
		return
	}
	ix.addEntries(tx, s)
	if len(ix.entries) > s.Len() {
		ix.removeDeleted(s, now)
	}
}

// addEntries takes the entries after the last that the index has seen.
func (ix *Index) addEntries(tx *db.Tx, s *stream.Stream) {
	var last stream.ID
	if n := len(ix.entries); n > 0 {
		last = ix.entries[n-1]
	}
	if !last.Less(s.Bounds().Last) {
		return
	}
	for id, fields := range s.Range(stream.After(last)).All {
		ix.entries = append(ix.entries, id)
		key := idText(id)
		ix.skipped.remove(tx, key)
		ix.enqueue(key, ix.snapshotEntry(fields), tx.Now())
	}
}

// removeDeleted finds the entries that have gone from inside the stream, by halving.
func (ix *Index) removeDeleted(s *stream.Stream, now int64) {
	var kept [][]stream.ID
	var sift func(ids []stream.ID, below, present int)
	sift = func(ids []stream.ID, below, present int) {
		switch present {
		case len(ids):
			kept = append(kept, ids)
		case 0:
			for _, id := range ids {
				ix.enqueue(idText(id), nil, now)
			}
		default:
			half := len(ids) / 2
			left := s.Below(ids[half]) - below
			sift(ids[:half], below, left)
			sift(ids[half:], below+left, present-left)
		}
	}
	sift(ix.entries, 0, s.Len())
	ix.entries = ix.entries[:0]
	for _, ids := range kept {
		ix.entries = append(ix.entries, ids...)
	}
}

func compareIDs(a, b stream.ID) int {
	switch {
	case a.Less(b):
		return -1
	case b.Less(a):
		return 1
	}
	return 0
}

func idText(id stream.ID) string { return string(id.Append(nil)) }
