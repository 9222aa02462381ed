// Package array holds the array value: strings at sparse indexes, and a cursor for appending.
//
// Only filled slots are stored, so nothing costs more for a high index or a wide range.
package array

import (
	"iter"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/ranked"
)

// MaxIndex is the highest index. One more is a cursor that has no slot left.
const MaxIndex uint64 = math.MaxUint64 - 1

// Array maps indexes, up to [MaxIndex], to strings. The zero Array is empty and
// ready. It copies each value that it keeps.
type Array struct {
	codec.Edits
	slots ranked.Tree
	next  uint64
	size  int64
	loan  codec.Loan
}

// Clone returns a copy that can change by itself.
func (a *Array) Clone() *Array {
	return &Array{slots: a.slots.Clone(), next: a.next, size: a.size, loan: a.loan}
}

// Len returns the number of filled slots.
func (a *Array) Len() int { return a.slots.Len() }

// Size returns the bytes of all values.
func (a *Array) Size() int64 { return a.size }

// Memory estimates the bytes of heap that the array takes. A reload leaves it the same.
func (a *Array) Memory() int64 {
	return int64(unsafe.Sizeof(*a)) + a.slots.Memory() + dense.StringsMemory(a.Len(), a.size)
}

// Span returns the highest filled index plus one.
func (a *Array) Span() uint64 {
	if a.Len() == 0 {
		return 0
	}
	return a.slots.At(a.Len()-1).Key + 1
}

// Next returns the cursor: the index of the next append, and 0 before the first.
func (a *Array) Next() uint64 { return a.next }

// Seek moves the cursor.
func (a *Array) Seek(next uint64) {
	a.next = next
	if a.Recording() {
		a.Step(stepSeek).Uint(next)
	}
}

// At returns the slot that has rank filled slots before it.
func (a *Array) At(rank int) (index uint64, value string) {
	slot := a.slots.At(rank)
	return slot.Key, slot.Text
}

// below returns the number of filled slots under an index.
func (a *Array) below(index uint64) int { return a.slots.Rank(ranked.Entry{Key: index}) }

func (a *Array) find(index uint64) (rank int, value string, filled bool) {
	rank = a.below(index)
	if rank < a.Len() {
		if slot := a.slots.At(rank); slot.Key == index {
			return rank, slot.Text, true
		}
	}
	return rank, "", false
}

// Get returns the value at an index, and whether there is one.
func (a *Array) Get(index uint64) (string, bool) {
	_, value, filled := a.find(index)
	return value, filled
}

// Count returns the number of filled slots from one index to another, in either order.
func (a *Array) Count(start, end uint64) int {
	return a.below(max(start, end)+1) - a.below(min(start, end))
}

// Range yields the filled slots from one index to another, downward if start is the higher.
func (a *Array) Range(start, end uint64) iter.Seq2[uint64, string] {
	return func(yield func(uint64, string) bool) {
		for slot := range a.slots.Range(a.below(min(start, end)), a.below(max(start, end)+1), start > end) {
			if !yield(slot.Key, slot.Text) {
				return
			}
		}
	}
}

// Slices cuts the indexes into slices of one width, a power of two. For each slice
// that has values, it yields the slice's number and how many they are.
func (a *Array) Slices(width uint64) iter.Seq2[uint64, int] {
	return func(yield func(uint64, int) bool) {
		for from := 0; from < a.Len(); {
			index := a.slots.At(from).Key
			to := a.below(min(index|(width-1), MaxIndex) + 1)
			if !yield(index/width, to-from) {
				return
			}
			from = to
		}
	}
}

// Set stores a value at an index.
func (a *Array) Set(index uint64, value string) {
	if a.Recording() {
		w := a.Step(stepSet)
		w.Uint(index)
		w.String(value)
	}
	a.size += int64(len(value))
	slot := ranked.Entry{Key: index, Text: strings.Clone(value)}
	rank, old, filled := a.find(index)
	if !filled {
		a.slots.Insert(slot)
		return
	}
	a.slots.Replace(rank, slot)
	a.dropped(1, len(old))
}

// Remove empties the slots from one index to another, in either order, and returns how many were filled.
func (a *Array) Remove(start, end uint64) int {
	low, high := min(start, end), max(start, end)
	from, to := a.below(low), a.below(high+1)
	if from == to {
		return 0
	}
	size := 0
	for slot := range a.slots.Range(from, to, false) {
		size += len(slot.Text)
	}
	a.slots.RemoveRange(from, to)
	a.dropped(to-from, size)
	if a.Recording() {
		a.recordPair(stepRemove, low, high)
	}
	return to - from
}

// Run returns how many filled slots follow one another downward from an index under
// Span, up to most. After index 0 comes the highest, as in a ring.
func (a *Array) Run(last, most uint64) (n uint64) {
	span := a.Span()
	for _, top := range []uint64{last, span - 1} {
		due := top
		for index := range a.Range(top, 0) {
			if index != due || n == min(most, span) {
				return n
			}
			n++
			due--
		}
		if due != math.MaxUint64 {
			break
		}
	}
	return n
}

// Unwind keeps only a [Array.Run] of n values, and moves them to the indexes from 0, with the one at last as the highest.
func (a *Array) Unwind(last, n uint64) {
	kept := make([]ranked.Entry, n)
	size := 0
	rank := a.below(last)
	for i := range slices.Backward(kept) {
		kept[i] = ranked.Entry{Key: uint64(i), Text: a.slots.At(rank).Text}
		size += len(kept[i].Text)
		rank = (rank + a.Len() - 1) % a.Len()
	}
	lost := a.Len() - len(kept)
	a.slots = ranked.Build(kept)
	a.dropped(lost, int(a.size)-size)
	if a.Recording() {
		a.recordPair(stepUnwind, last, n)
	}
}

// dropped takes n removed values, of size bytes in all, out of the array's size.
// When the loan ends, it copies the other values so that the decoded data can be freed.
func (a *Array) dropped(n, size int) {
	a.size -= int64(size)
	if a.loan.Drop(size + 2*n) { // each had an index and a length too
		slots := slices.Collect(a.slots.All())
		for i := range slots {
			slots[i].Text = strings.Clone(slots[i].Text)
		}
		a.slots = ranked.Build(slots)
	}
}

// Encode writes the cursor, and then each value after the number of holes before it.
func (a *Array) Encode(w *codec.Writer) {
	w.Uint(a.next)
	w.Count(a.Len())
	var free uint64
	for slot := range a.slots.All() {
		w.Uint(slot.Key - free)
		w.String(slot.Text)
		free = slot.Key + 1
	}
}

// Decode reads what [Array.Encode] wrote.
func Decode(r *codec.Reader) *Array {
	a := &Array{loan: r.Borrow()}
	a.next = r.Uint()
	var free uint64
	for range r.Count() {
		holes, value := r.Uint(), r.String()
		if r.Failed() || free > MaxIndex || holes > MaxIndex-free {
			r.Fail()
			break
		}
		a.slots.Insert(ranked.Entry{Key: free + holes, Text: value})
		a.size += int64(len(value))
		free += holes + 1
	}
	return a
}
