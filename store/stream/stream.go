// Package stream holds the stream type: entries in order of ID, and the consumer
// groups that read them.
package stream

import (
	"iter"
	"strings"

	"github.com/tidwall/btree"

	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/codec"
)

// idSize is what an entry's ID, or a pending entry, adds to a stream's size.
const idSize = 16

// Stream is a log of entries. The zero Stream is empty and ready; it must not be
// copied once it has a group.
type Stream struct {
	entries index[Fields]
	groups  btree.Map[string, *Group]

	lastID     ID
	maxDeleted ID
	added      int64
	size       int64
	loan       codec.Loan
}

// Clone returns a copy that can change by itself.
func (s *Stream) Clone() *Stream {
	clone := &Stream{lastID: s.lastID, maxDeleted: s.maxDeleted, added: s.added, loan: s.loan}
	for id, fields := range s.Range(Everything).All { // the tree's own Copy writes to it, which a reader must not
		clone.entries.set(id, fields)
	}
	for g := range s.Groups() {
		g.cloneInto(clone)
	}
	clone.size = s.size
	return clone
}

// Kind returns [store.Stream].
func (*Stream) Kind() store.Kind { return store.Stream }

// Len returns the number of entries.
func (s *Stream) Len() int { return s.entries.len() }

// Size returns the bytes of all IDs, fields, pending entries, and names of groups and consumers.
func (s *Stream) Size() int64 { return s.size }

// LastID returns the greatest ID ever added, whether or not its entry remains.
func (s *Stream) LastID() ID { return s.lastID }

// MaxDeleted returns the greatest ID that Delete has removed.
func (s *Stream) MaxDeleted() ID { return s.maxDeleted }

// Added returns the number of entries ever added.
func (s *Stream) Added() int64 { return s.added }

// Bounds returns the IDs of the first and last entries, which are zero if there are none.
func (s *Stream) Bounds() Span { return s.entries.bounds() }

// Get returns the fields of an entry, and whether it exists.
func (s *Stream) Get(id ID) (Fields, bool) { return s.entries.get(id) }

// Below returns the number of entries before id.
func (s *Stream) Below(id ID) int { return s.entries.below(id) }

// Above returns the number of entries after id.
func (s *Stream) Above(id ID) int {
	if !id.Less(s.Bounds().Last) {
		return 0
	}
	return s.Len() - s.Below(After(id).First)
}

// Range returns the entries in span.
func (s *Stream) Range(span Span) Range[Fields] { return s.entries.ascend(span) }

// Add appends an entry with a copy of the given names and values. Its ID must be greater than LastID.
func (s *Stream) Add(id ID, words [][]byte) { s.add(id, pack(words)) }

func (s *Stream) add(id ID, fields Fields) {
	s.entries.set(id, fields)
	s.lastID = id
	s.added++
	s.size += fields.size()
}

// Policy says what deleting an entry means for the groups that refer to it.
type Policy uint8

// The policies.
const (
	KeepRefs   Policy = iota // the entry stays pending wherever it was
	DeleteRefs               // the entry leaves every pending list
	OnlyAcked                // the entry stays unless every group has read and acknowledged it
)

// Outcome is what became of an entry that was to be deleted.
type Outcome uint8

// The outcomes.
const (
	Missing Outcome = iota
	Deleted
	Referenced // kept under [OnlyAcked]
)

// Delete removes an entry. The policy applies to its ID even if it is already gone.
func (s *Stream) Delete(id ID, policy Policy) Outcome {
	if !s.release(id, policy) {
		return Referenced
	}
	fields, ok := s.entries.delete(id)
	if !ok {
		return Missing
	}
	if s.maxDeleted.Less(id) {
		s.maxDeleted = id
	}
	s.dropped(fields.size())
	return Deleted
}

// Trim removes up to most entries, oldest first, among those up to and including
// last. It returns how many it removed.
func (s *Stream) Trim(last ID, most int64, policy Policy) (removed int64) {
	if policy == OnlyAcked {
		for g := range s.Groups() { // spares a walk over everything unread
			if g.LastID.Less(last) {
				last = g.LastID
			}
		}
	}
	var size int64
	s.entries.sweep(func(id ID, fields Fields) btree.Action {
		switch {
		case removed >= most || last.Less(id):
			return btree.Stop
		case !s.release(id, policy):
			return btree.Keep
		}
		removed, size = removed+1, size+fields.size()
		return btree.Delete
	})
	s.dropped(size)
	return removed
}

// release applies a policy to the groups, and reports whether the entry may go.
func (s *Stream) release(id ID, policy Policy) bool {
	if policy == KeepRefs {
		return true
	}
	for g := range s.Groups() {
		if policy == DeleteRefs {
			g.Ack(id)
		} else if g.LastID.Less(id) || g.Pending.Get(id) != nil {
			return false
		}
	}
	return true
}

// dropped follows the removal of entries of the given size.
func (s *Stream) dropped(size int64) {
	s.size -= size
	if s.loan.Drop(int(size)) {
		var copies index[Fields]
		for id, fields := range s.Range(Everything).All {
			copies.set(id, Fields{strings.Clone(fields.packed)})
		}
		s.entries = copies
	}
}

// Group returns the group with the given name, or nil.
func (s *Stream) Group(name string) *Group {
	g, _ := s.groups.Get(name)
	return g
}

// GroupCount returns the number of groups.
func (s *Stream) GroupCount() int { return s.groups.Len() }

// Groups yields the groups in order of name.
func (s *Stream) Groups() iter.Seq[*Group] { return byName(&s.groups) }

// AddGroup adds a group that has read nothing. No group may have its name already.
func (s *Stream) AddGroup(name string) *Group {
	g := &Group{Name: name, Read: Unknown, stream: s}
	s.groups.Set(name, g)
	s.size += int64(len(name))
	return g
}

// DeleteGroup removes a group of s with its consumers and pending entries.
func (s *Stream) DeleteGroup(g *Group) {
	s.groups.Delete(g.Name)
	s.size -= int64(len(g.Name)) + idSize*int64(g.Pending.Len())
	for c := range g.Consumers() {
		s.size -= int64(len(c.Name))
	}
}

func byName[V any](m *btree.Map[string, V]) iter.Seq[V] {
	return func(yield func(V) bool) {
		m.Scan(func(_ string, v V) bool { return yield(v) })
	}
}
