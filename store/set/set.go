// Package set holds the set value, and the intersection, union and difference of sets.
package set

import (
	"iter"
	"slices"
	"strings"
	"unsafe"

	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/dense"
)

// Set is a collection of distinct strings. The zero Set is empty and ready. It
// copies each member that it keeps.
type Set struct {
	codec.Edits
	members dense.Table[struct{}]
	size    int64
	loan    codec.Loan
}

// Collect returns a set of members that differ.
func Collect(members iter.Seq[string]) *Set {
	all := slices.Collect(members)
	s := new(Set)
	s.members.Grow(len(all))
	for _, member := range all {
		s.keep(strings.Clone(member))
	}
	return s
}

// Clone returns a copy that can change by itself.
func (s *Set) Clone() *Set {
	return &Set{members: s.members.Clone(), size: s.size, loan: s.loan}
}

// Len returns the number of members.
func (s *Set) Len() int { return s.members.Len() }

// Prefetch brings a small set into the processor's cache.
func (s *Set) Prefetch() byte { return byte(s.size) + s.members.Prefetch() }

// Size returns the bytes of all members.
func (s *Set) Size() int64 { return s.size }

// Memory estimates the bytes of heap that the set takes. A reload leaves it the same.
func (s *Set) Memory() int64 {
	return int64(unsafe.Sizeof(*s)) + s.members.Memory() + dense.StringsMemory(s.Len(), s.size)
}

// Table returns the members, for reading only.
func (s *Set) Table() *dense.Table[struct{}] { return &s.members }

// At returns the member at a position, from 0 to Len()-1.
func (s *Set) At(pos int) string { return s.members.Items()[pos].Key }

// Has reports whether member is in the set.
func (s *Set) Has(member string) bool { return s.members.Position(member) >= 0 }

// Add adds a member, and reports whether it is new.
func (s *Set) Add(member string) bool {
	item, added := s.members.Ensure(member)
	if !added {
		return false
	}
	item.Key = strings.Clone(member)
	s.size += int64(len(member))
	if s.Recording() {
		s.Step(stepAdd).String(member)
	}
	return true
}

func (s *Set) keep(member string) {
	s.members.Append(member, struct{}{})
	s.size += int64(len(member))
}

// Remove removes a member, and reports whether it was there.
func (s *Set) Remove(member string) bool {
	pos := s.members.Position(member)
	if pos >= 0 {
		s.Take(pos)
	}
	return pos >= 0
}

// Take removes and returns the member at a position.
func (s *Set) Take(pos int) string { return s.TakeKeeping(pos, s.members.KeepsOrder()) }

// TakeKeeping is Take with the choice of [dense.Table.RemoveKeeping]. The step
// that it records names the member, and leaves that choice out.
func (s *Set) TakeKeeping(pos int, order bool) string {
	member := s.At(pos)
	s.members.RemoveKeeping(pos, order)
	if s.Recording() {
		s.Step(stepRemove).String(member)
	}
	s.size -= int64(len(member))
	if s.loan.Drop(len(member)) {
		items := s.members.Items()
		for i := range items {
			items[i].Key = strings.Clone(items[i].Key)
		}
	}
	return member
}

// Encode writes the members in order.
func (s *Set) Encode(w *codec.Writer) {
	w.Count(s.Len())
	for _, item := range s.members.Items() {
		w.String(item.Key)
	}
}

// Decode reads what [Set.Encode] wrote.
func Decode(r *codec.Reader) *Set {
	s := &Set{loan: r.Borrow()}
	n := r.Count()
	s.members.Grow(n)
	for range n {
		member := r.String()
		_, added := s.members.Ensure(member)
		if r.Failed() || !added {
			r.Fail()
			break
		}
		s.size += int64(len(member))
	}
	return s
}
