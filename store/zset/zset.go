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

	"github.com/tidwall/btree"

	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/dense"
)

const scoreSize = 8

// Element is a member and its score, which is never NaN.
type Element struct {
	Score  float64
	Member string
}

func less(a, b Element) bool {
	return a.Score < b.Score || a.Score == b.Score && a.Member < b.Member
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
	order  *btree.BTreeG[Element] // nil until the first member
	size   int64
	loan   codec.Loan
}

// Collect returns a set of n elements whose members differ. It is linear if they
// come in ascending order.
func Collect(n int, elements iter.Seq[Element]) *Set {
	s := new(Set)
	s.scores.Grow(n)
	for e := range elements {
		s.tree().Load(s.keep(strings.Clone(e.Member), e.Score))
	}
	return s
}

// Clone returns a copy that can change by itself.
func (s *Set) Clone() *Set {
	clone := &Set{loan: s.loan}
	clone.scores.Grow(s.Len())
	for _, item := range s.scores.Items() {
		clone.keep(item.Key, item.Value)
	}
	for e := range s.Range(0, s.Len(), false) { // the tree's own Copy writes to it, which a reader must not
		clone.tree().Load(e)
	}
	return clone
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
	return int64(unsafe.Sizeof(*s)) + s.scores.Memory() + dense.TreeMemory[Element](s.Len()) + names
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
	item := s.scores.Find(member)
	if item == nil {
		s.tree().Set(s.keep(strings.Clone(member), score))
		return
	}
	s.order.Delete(Element{item.Value, item.Key})
	item.Value = unsignedZero(score)
	s.order.Set(Element{item.Value, item.Key})
}

// Remove removes a member, and reports whether it was in the set.
func (s *Set) Remove(member string) bool {
	pos := s.scores.Position(member)
	if pos >= 0 {
		item := s.scores.Items()[pos]
		s.order.Delete(Element{item.Value, item.Key})
		s.removed(pos, member)
	}
	return pos >= 0
}

// RemoveAt removes and returns the element with the given rank, which must exist.
func (s *Set) RemoveAt(rank int) Element {
	e, _ := s.order.DeleteAt(rank)
	s.removed(s.scores.Position(e.Member), e.Member)
	return e
}

// removed follows the removal of one member from the tree.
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
	first, _ := s.order.GetAt(from)
	last, _ := s.order.GetAt(to - 1)
	size := 0
	for e := range s.Range(from, to, true) { // the table's order, which scans show, depends on this direction
		size += s.forget(s.scores.Position(e.Member))
	}
	s.order.DeleteRange(first, last, &btree.DeleteRangeOptions{MaxInclusive: true, NoReturn: true})
	s.dropped(size)
	if s.Recording() {
		w := s.Step(stepRemoveRange)
		w.Uint(uint64(from))
		w.Uint(uint64(to))
	}
}

// Rank returns the number of elements that sort before e.
func (s *Set) Rank(e Element) int {
	return s.Search(func(other Element) bool { return !less(other, e) })
}

// Search returns the lowest rank whose element has reached some point in the
// order, or Len if none has. The tree can find a rank's element but not an
// element's rank, so this is a binary search over ranks.
func (s *Set) Search(reached func(Element) bool) int {
	return sort.Search(s.Len(), func(rank int) bool {
		e, _ := s.order.GetAt(rank)
		return reached(e)
	})
}

// Range yields the elements whose ranks are in [from, to), which is within
// [0, Len]: the lowest first, or with reverse the highest.
func (s *Set) Range(from, to int, reverse bool) iter.Seq[Element] {
	return func(yield func(Element) bool) { s.walk(from, to, reverse, yield) }
}

func (s *Set) walk(from, to int, reverse bool, yield func(Element) bool) {
	left := to - from
	if left <= 0 {
		return
	}
	visit := func(e Element) bool {
		left--
		return yield(e) && left > 0
	}
	if reverse {
		last, _ := s.order.GetAt(to - 1)
		s.order.Descend(last, visit)
	} else {
		first, _ := s.order.GetAt(from)
		s.order.Ascend(first, visit)
	}
}

// From yields the elements with the given score or more, in ascending order.
func (s *Set) From(score float64) iter.Seq[Element] {
	return func(yield func(Element) bool) {
		if s.order != nil {
			s.order.Ascend(Element{Score: score}, yield)
		}
	}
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
		if r.Failed() || math.IsNaN(score) || s.scores.Find(member) != nil {
			r.Fail()
			return new(Set)
		}
		s.keep(member, score)
	}
	s.reorder()
	return s
}

// reorder builds the tree anew from the table.
func (s *Set) reorder() {
	s.tree().Clear()
	for _, e := range Sorted(elementsOf(&s.scores)) {
		s.order.Load(e)
	}
}

func (s *Set) tree() *btree.BTreeG[Element] {
	if s.order == nil {
		s.order = btree.NewBTreeGOptions(less, btree.Options{NoLocks: true})
	}
	return s.order
}

// keep adds a new member to the table, and returns its element for the tree.
func (s *Set) keep(member string, score float64) Element {
	score = unsignedZero(score)
	s.scores.Append(member, score)
	s.size += int64(len(member)) + scoreSize
	return Element{score, member}
}

// forget removes a member from the table, and returns its size.
func (s *Set) forget(pos int) int {
	size := len(s.scores.Items()[pos].Key) + scoreSize
	s.scores.Remove(pos)
	s.size -= int64(size)
	return size
}

// dropped follows the removal of so many bytes from both the table and the tree.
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
