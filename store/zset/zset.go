// Package zset holds the sorted set: members ordered by score, and then by name.
//
// A table finds a member's score and serves scans and random picks. A counted
// B-tree keeps the order. The two share each member's bytes. Every range, by
// score or by name, is first turned into a range of ranks.
package zset

import (
	"iter"
	"math"
	"sort"
	"strings"
	"unsafe"

	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/ranked"
)

const (
	scoreSize = 8
	signBit   = 1 << 63
)

// Element is a member and its score, which is never NaN.
type Element struct {
	Score  float64
	Member string
}

// entry gives an element a key that orders as its score does.
func (e Element) entry() ranked.Entry {
	bits := math.Float64bits(unsignedZero(e.Score))
	if e.Score < 0 {
		return ranked.Entry{Key: ^bits, Text: e.Member}
	}
	return ranked.Entry{Key: bits | signBit, Text: e.Member}
}

func elementOf(e ranked.Entry) Element {
	if e.Key < signBit {
		return Element{math.Float64frombits(^e.Key), e.Text}
	}
	return Element{math.Float64frombits(e.Key &^ signBit), e.Text}
}

func compare(a, b Element) int {
	switch {
	case a.Score < b.Score:
		return -1
	case a.Score > b.Score:
		return 1
	}
	return strings.Compare(a.Member, b.Member)
}

// Set is a sorted set. The zero Set is empty and ready.
type Set struct {
	codec.Edits
	scores dense.Table[float64]
	order  ranked.Tree
	size   int64
	loan   codec.Loan
}

// Collect returns a set of n elements whose members differ. It is linear if they
// come in ascending order.
func Collect(n int, elements iter.Seq[Element]) *Set {
	s := new(Set)
	s.scores.Grow(n)
	for e := range elements {
		s.scores.Append(e.Member, unsignedZero(e.Score))
		s.size += int64(len(e.Member)) + scoreSize
	}
	// The members share one allocation, as those of a decoded set do.
	var names strings.Builder
	names.Grow(int(s.size) - scoreSize*s.Len())
	items := s.scores.Items()
	for i := range items {
		from := names.Len()
		names.WriteString(items[i].Key)
		items[i].Key = names.String()[from:]
	}
	s.loan = codec.NewReader(names.String()).Borrow()
	s.reorder()
	return s
}

// Clone returns a copy that can change by itself.
func (s *Set) Clone() *Set {
	return &Set{scores: s.scores.Clone(), order: s.order.Clone(), size: s.size, loan: s.loan}
}

// Len returns the number of members.
func (s *Set) Len() int { return s.scores.Len() }

// Prefetch brings a small set into the processor's cache.
func (s *Set) Prefetch() byte { return byte(s.size) + s.scores.Prefetch() }

// Size returns the bytes of the members, and eight for each score.
func (s *Set) Size() int64 { return s.size }

// Memory estimates the bytes of heap that the set takes. A reload leaves it the same.
func (s *Set) Memory() int64 {
	names := dense.StringsMemory(s.Len(), s.size-scoreSize*int64(s.Len()))
	return int64(unsafe.Sizeof(*s)) + s.scores.Memory() + s.order.Memory() + names
}

// Table returns the scores by member, for reading only.
func (s *Set) Table() *dense.Table[float64] { return &s.scores }

// ScanTable is Table for a scan. A set small enough to be one page is in order
// of score, as in Redis.
func (s *Set) ScanTable() *dense.Table[float64] {
	if s.Len() > dense.Ordered {
		return &s.scores
	}
	page := new(dense.Table[float64])
	page.Grow(s.Len())
	for e := range s.Range(0, s.Len(), false) {
		page.Append(e.Member, e.Score)
	}
	return page
}

// Score returns a member's score, and whether it is in the set.
func (s *Set) Score(member string) (float64, bool) {
	if item := s.scores.Find(member); item != nil {
		return item.Value, true
	}
	return 0, false
}

// Put gives a member a score. It keeps a copy of a new member.
func (s *Set) Put(member string, score float64) {
	if s.Recording() {
		w := s.Step(stepPut)
		w.String(member)
		w.Float(score)
	}
	item, added := s.scores.Ensure(member)
	if added {
		item.Key = strings.Clone(member)
		s.size += int64(len(member)) + scoreSize
	} else {
		s.order.Remove(Element{item.Value, item.Key}.entry())
	}
	item.Value = unsignedZero(score)
	s.order.Insert(Element{score, item.Key}.entry())
}

// Remove removes a member, and reports whether it was in the set.
func (s *Set) Remove(member string) bool {
	pos := s.scores.Position(member)
	if pos >= 0 {
		item := s.scores.Items()[pos]
		s.order.Remove(Element{item.Value, item.Key}.entry())
		s.removed(pos, member)
	}
	return pos >= 0
}

// RemoveAt removes and returns the element with the given rank, which must exist.
func (s *Set) RemoveAt(rank int) Element {
	e := elementOf(s.order.At(rank))
	s.order.RemoveRange(rank, rank+1)
	s.removed(s.scores.Position(e.Member), e.Member)
	return e
}

// removed finishes the removal of a member that has left the tree: it takes the
// member out of the table, and records the step.
func (s *Set) removed(pos int, member string) {
	s.dropped(s.forget(pos))
	if s.Recording() {
		s.Step(stepRemove).String(member)
	}
}

// RemoveRange removes the elements whose ranks are in [from, to), which is within [0, Len].
func (s *Set) RemoveRange(from, to int) {
	if from >= to {
		return
	}
	size := 0
	for e := range s.Range(from, to, true) { // the table's order, which scans show, depends on this direction
		size += s.forget(s.scores.Position(e.Member))
	}
	s.order.RemoveRange(from, to)
	s.dropped(size)
	if s.Recording() {
		w := s.Step(stepRemoveRange)
		w.Uint(uint64(from))
		w.Uint(uint64(to))
	}
}

// Rank returns the number of elements that sort before e.
func (s *Set) Rank(e Element) int { return s.order.Rank(e.entry()) }

// ScoreRank returns the number of elements under a score, or with including, up to and including it.
func (s *Set) ScoreRank(score float64, including bool) int {
	bound := Element{Score: score}.entry()
	if including {
		bound.Key++
	}
	return s.order.Rank(bound)
}

// NameRank is ScoreRank for a name. It is meant for a set whose scores are all the
// same. For any other it bisects the ranks, so that the tree's shape has no say.
func (s *Set) NameRank(name string, including bool) int {
	if including {
		name += "\x00"
	}
	if s.Len() == 0 {
		return 0
	}
	if key := s.order.At(0).Key; key == s.order.At(s.Len()-1).Key {
		return s.order.Rank(ranked.Entry{Key: key, Text: name})
	}
	return sort.Search(s.Len(), func(rank int) bool { return s.order.At(rank).Text >= name })
}

// Range yields the elements whose ranks are in [from, to), which is within
// [0, Len]: the lowest first, or with reverse the highest.
func (s *Set) Range(from, to int, reverse bool) iter.Seq[Element] {
	return func(yield func(Element) bool) {
		for e := range s.order.Range(from, to, reverse) {
			if !yield(elementOf(e)) {
				return
			}
		}
	}
}

// From yields the elements with the given score or more, in ascending order.
func (s *Set) From(score float64) iter.Seq[Element] {
	return s.Range(s.ScoreRank(score, false), s.Len(), false)
}

// Encode writes the members in the table's order, on which scan cursors depend.
func (s *Set) Encode(w *codec.Writer) {
	w.Count(s.Len())
	for _, item := range s.scores.Items() {
		w.String(item.Key)
		w.Float(item.Value)
	}
}

// Decode reads what [Set.Encode] wrote.
func Decode(r *codec.Reader) *Set {
	s := &Set{loan: r.Borrow()}
	n := r.Count()
	s.scores.Grow(n)
	for range n {
		member, score := r.String(), r.Float()
		item, added := s.scores.Ensure(member)
		if r.Failed() || math.IsNaN(score) || !added {
			r.Fail()
			return new(Set)
		}
		item.Value = unsignedZero(score)
		s.size += int64(len(member)) + scoreSize
	}
	s.reorder()
	return s
}

// reorder builds the tree anew from the table.
func (s *Set) reorder() {
	entries := make([]ranked.Entry, s.Len())
	for i, e := range Sorted(elementsOf(&s.scores)) {
		entries[i] = e.entry()
	}
	s.order = ranked.Build(entries)
}

// forget removes a member from the table, and returns its size.
func (s *Set) forget(pos int) int {
	size := len(s.scores.Items()[pos].Key) + scoreSize
	s.scores.Remove(pos)
	s.size -= int64(size)
	return size
}

// dropped counts size bytes as gone from both the table and the tree. When the loan
// ends, it copies the other members so that the decoded data can be freed.
func (s *Set) dropped(size int) {
	if s.loan.Drop(size) {
		items := s.scores.Items()
		for i := range items {
			items[i].Key = strings.Clone(items[i].Key)
		}
		s.reorder()
	}
}

// unsignedZero turns -0 into 0, as Redis's small sorted sets do.
func unsignedZero(score float64) float64 {
	if score == 0 {
		return 0
	}
	return score
}
