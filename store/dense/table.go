// Package dense provides the hash table under the keyspace, hashes, sets and
// sorted sets.
//
// Items sit in one slice, so walking them is a linear read, a random pick is
// O(1), and a position can serve as a scan cursor. Removal only ever moves items
// to lower positions, so a scan that runs downward misses none that stays.
// The order depends on the operations alone, never on the hash function.
package dense

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"unsafe"
)

const (
	// Ordered is the size up to which removal keeps insertion order, as Redis's
	// small collections do. Above it, the last item fills the gap.
	Ordered = 128

	unindexed = 8 // up to this size, comparing keys beats hashing one

	// A slot of the index is empty, a tombstone, or an item's position plus
	// firstItem, with spare bits of its key's hash above the position.
	empty     = 0
	tombstone = 1
	firstItem = 2
)

var seed = maphash.MakeSeed()

// Item is a key and its value.
type Item[V any] struct {
	Value V // first, so that an empty V takes no padding
	Key   string
}

// Table maps strings to values. The zero Table is empty and ready. Reads do
// not modify it.
type Table[V any] struct {
	items []Item[V]
	index []uint32 // open-addressed; nil while the table is small
	used  int      // slots of index that are not empty
}

// View returns b as a string without copying it. The result is for looking up:
// it must not be stored, nor used after b changes.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Clone returns a copy that can change by itself. It hashes nothing.
func (t *Table[V]) Clone() Table[V] {
	return Table[V]{slices.Clone(t.items), slices.Clone(t.index), t.used}
}

// Len returns the number of items.
func (t *Table[V]) Len() int { return len(t.items) }

// Items returns the items by position, until the next Append or Remove. The
// caller may change a Value, and may replace a Key by an equal one.
func (t *Table[V]) Items() []Item[V] { return t.items }

// Prefetch reads the first key, which is where the search of a small table starts, and returns a byte of it.
func (t *Table[V]) Prefetch() byte {
	if len(t.items) == 0 || t.items[0].Key == "" {
		return 0
	}
	return t.items[0].Key[0]
}

// Find returns the item with the given key, or nil. It is valid as Items is.
func (t *Table[V]) Find(key string) *Item[V] {
	if pos := t.Position(key); pos >= 0 {
		return &t.items[pos]
	}
	return nil
}

// Position returns where key is in Items, or -1.
func (t *Table[V]) Position(key string) int {
	if t.index == nil {
		for pos := range t.items {
			if t.items[pos].Key == key {
				return pos
			}
		}
		return -1
	}
	i, tag, mask := t.probe(key)
	for ; t.index[i] != empty; i = (i + 1) & mask {
		slot := t.index[i]
		if pos := int(slot&mask) - firstItem; slot&^mask == tag && pos >= 0 && t.items[pos].Key == key {
			return pos
		}
	}
	return -1
}

// Append adds an item at the end. The key must not be in the table, and is kept.
func (t *Table[V]) Append(key string, value V) {
	t.items = append(t.items, Item[V]{value, key})
	switch {
	case t.index == nil && len(t.items) <= unindexed:
	case (t.used+1)*4 > len(t.index)*3:
		t.reindex(len(t.items))
	default:
		t.place(len(t.items) - 1)
	}
}

// Grow makes room for n more items.
func (t *Table[V]) Grow(n int) {
	t.items = slices.Grow(t.items, n)
	if (t.used+n)*4 > len(t.index)*3 {
		t.reindex(len(t.items) + n)
	}
}

// Remove removes the item at a position.
func (t *Table[V]) Remove(pos int) { t.RemoveKeeping(pos, t.KeepsOrder()) }

// KeepsOrder reports whether the next Remove leaves the other items in order.
func (t *Table[V]) KeepsOrder() bool { return len(t.items) <= Ordered }

// RemoveKeeping is Remove, but the caller chooses: the other items keep their
// order, which takes linear time, or the last one fills the gap.
func (t *Table[V]) RemoveKeeping(pos int, order bool) {
	last := len(t.items) - 1
	if t.index != nil {
		*t.slot(pos) = tombstone
	}
	if order {
		t.renumberAbove(pos)
		copy(t.items[pos:], t.items[pos+1:])
	} else if pos != last {
		if t.index != nil {
			*t.slot(last) -= uint32(last - pos)
		}
		t.items[pos] = t.items[last]
	}
	t.items[last] = Item[V]{}
	t.items = t.items[:last]
	if cap(t.items) > 4*unindexed && last < cap(t.items)/4 {
		t.items = slices.Clone(t.items)
		t.reindex(last)
	}
}

// Page returns the items of one step of a scan, and the cursor of the next.
// Cursor 0 starts a scan and ends it.
func (t *Table[V]) Page(cursor uint64, count int) (page []Item[V], next uint64) {
	end := len(t.items)
	if cursor > 0 && cursor < uint64(end) {
		end = int(cursor)
	}
	start := max(end-count, 0)
	return t.items[start:end], uint64(start)
}

func (t *Table[V]) probe(key string) (i, tag, mask uint32) {
	h := maphash.String(seed, key)
	mask = uint32(len(t.index) - 1)
	return uint32(h) & mask, uint32(h>>32) &^ mask, mask
}

func (t *Table[V]) slot(pos int) *uint32 {
	i, tag, mask := t.probe(t.items[pos].Key)
	for t.index[i] != tag|uint32(pos+firstItem) {
		i = (i + 1) & mask
	}
	return &t.index[i]
}

func (t *Table[V]) place(pos int) {
	i, tag, mask := t.probe(t.items[pos].Key)
	for t.index[i] > tombstone {
		i = (i + 1) & mask
	}
	if t.index[i] == empty {
		t.used++
	}
	t.index[i] = tag | uint32(pos+firstItem)
}

func (t *Table[V]) renumberAbove(pos int) {
	if pos == len(t.items)-1 {
		return
	}
	mask := uint32(len(t.index) - 1)
	for i, slot := range t.index {
		if slot&mask > uint32(pos+firstItem) {
			t.index[i]--
		}
	}
}

// reindex rebuilds the index, without tombstones, with room for size items.
func (t *Table[V]) reindex(size int) {
	t.index, t.used = nil, 0
	if size <= unindexed {
		return
	}
	t.index = make([]uint32, 1<<bits.Len(uint(size+size/2)))
	for pos := range t.items {
		t.place(pos)
	}
}
