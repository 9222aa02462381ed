// Package stream holds the stream type: entries in order of ID, and the consumer
// groups that read them.
//
// Entries are packed in pages, which can leave memory one by one. Any method that
// needs an entry may therefore panic with a [page.ReadError]. The stream is then
// sound, and equal to the steps that it has recorded.
package stream

import (
	"github.com/fakestash/fakestash/store/codec"
)

// idSize is what an entry's ID, or a pending entry, adds to a stream's size.
const idSize = 16

// Stream is a log of entries. The zero Stream is empty and ready; it must not be copied once used.
type Stream struct {
	codec.Edits
	entries entries
	groups  roster

	lastID     ID
	maxDeleted ID
	added      int64

	groupsSize     int64
	groupsOverhead int64 // the heap that groups take beyond groupsSize
}

// Clone returns a copy that can change by itself. All of its pages are in memory.
func (s *Stream) Clone() *Stream {
	clone := &Stream{lastID: s.lastID, maxDeleted: s.maxDeleted, added: s.added}
	s.entries.cloneInto(&clone.entries)
	for g := range s.Groups() {
		g.cloneInto(clone)
	}
	return clone
}

// Len returns the number of entries.
func (s *Stream) Len() int { return s.entries.count }

// Size returns the bytes of all IDs, fields, pending entries, and names of groups and consumers.
func (s *Stream) Size() int64 { return s.entries.size + s.groupsSize }

// GroupsSize returns the part of Size that is groups, consumers and pending entries.
func (s *Stream) GroupsSize() int64 { return s.groupsSize }

// LastID returns the greatest ID ever added, whether or not its entry remains.
func (s *Stream) LastID() ID { return s.lastID }

// MaxDeleted returns the greatest ID that Delete has removed.
func (s *Stream) MaxDeleted() ID { return s.maxDeleted }

// Added returns the number of entries ever added.
func (s *Stream) Added() int64 { return s.added }

// Bounds returns the IDs of the first and last entries, which are zero if there are none.
func (s *Stream) Bounds() Span { return s.entries.bounds() }

// Below returns the number of entries before id.
func (s *Stream) Below(id ID) int { return s.entries.below(id) }

// Above returns the number of entries after id.
func (s *Stream) Above(id ID) int {
	if !id.Less(s.Bounds().Last) {
		return 0
	}
	return s.Len() - s.Below(After(id).First)
}

// Add appends an entry with a copy of the given names and values. Its ID must be greater than LastID.
func (s *Stream) Add(id ID, words [][]byte) {
	size, length := measure(words)
	fields := s.entries.add(id, size, length, func(room []byte) { pack(room, words) })
	s.noteAdded(id, fields, s.added+1)
}

// addPacked appends an entry with a copy of fields, and sets the number ever added.
func (s *Stream) addPacked(id ID, fields Fields, added int64) {
	s.entries.add(id, fields.size(), len(fields.packed), func(room []byte) { copy(room, fields.packed) })
	s.noteAdded(id, fields, added)
}

func (s *Stream) noteAdded(id ID, fields Fields, added int64) {
	s.lastID, s.added = id, added
	if w := s.Step(stepEntryAdded); w != nil {
		encodeEntry(w, id, fields)
		w.Int(added)
	}
}
