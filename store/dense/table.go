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
	items  []Item[V]
	index  []uint32 // open-addressed; nil while the table is small
	hashes []uint32 // of the items' keys, while there is an index, so that each is hashed once
	used   int      // slots of index that are not empty
}

// Clone returns a copy that can change by itself. It hashes nothing.
func (t *Table[V]) Clone() Table[V] {
	return Table[V]{slices.Clone(t.items), slices.Clone(t.index), slices.Clone(t.hashes), t.used}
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

// Find returns the item with the given key, or nil. The pointer is valid until the next Append or Remove.
func (t *Table[V]) Find(key string) *Item[V] {
	if pos := t.Position(key); pos >= 0 {
		return &t.items[pos]
	}
	return nil
}

// Position returns where key is in Items, or -1.
func (t *Table[V]) Position(key string) int { return t.position(key, t.hash(key)) }

// hash returns 0 while the table is too small to need hashes.
func (t *Table[V]) hash(key string) uint32 {
	if t.index == nil {
		return 0
	}
	return hashOf(key)
}

func hashOf(key string) uint32 { return uint32(maphash.String(seed, key)) }

func (t *Table[V]) position(key string, hash uint32) int {
	if t.index == nil {
		for pos := range t.items {
			if t.items[pos].Key == key {
				return pos
			}
		}
		return -1
	}
	i, tag, mask := t.probe(hash)
	for ; t.index[i] != empty; i = (i + 1) & mask {
		slot := t.index[i]
		if pos := int(slot&mask) - firstItem; slot&^mask == tag && pos >= 0 && t.items[pos].Key == key {
			return pos
		}
	}
	return -1
}

// Ensure is Find, but for a missing key it appends an item with the zero value, and
// reports that. The table keeps key, unless the caller replaces it with a copy.
func (t *Table[V]) Ensure(key string) (item *Item[V], added bool) {
	hash := t.hash(key)
	if pos := t.position(key, hash); pos >= 0 {
		return &t.items[pos], false
	}
	t.add(Item[V]{Key: key}, hash)
	return &t.items[len(t.items)-1], true
}

// Append adds an item at the end. The key must not be in the table, and is kept.
func (t *Table[V]) Append(key string, value V) { t.add(Item[V]{value, key}, t.hash(key)) }

func (t *Table[V]) add(item Item[V], hash uint32) {
	t.items = append(t.items, item)
	if t.index != nil {
		t.hashes = append(t.hashes, hash)
	}
	if (t.used+1)*4 > len(t.index)*3 {
		t.reindex(len(t.items))
	} else {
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
		if order {
			t.renumberAbove(pos)
		} else if pos != last {
			*t.slot(last) -= uint32(last - pos)
		}
		t.hashes = without(t.hashes, pos, order)
	}
	t.items = without(t.items, pos, order)
	if cap(t.items) > 4*unindexed && last < cap(t.items)/4 {
		t.items = slices.Clone(t.items)
		t.hashes = slices.Clone(t.hashes)
		t.reindex(last)
	}
}

func without[T any](all []T, pos int, order bool) []T {
	if !order {
		last := len(all) - 1
		all[pos] = all[last]
		pos = last
	}
	return slices.Delete(all, pos, pos+1)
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

func (t *Table[V]) probe(hash uint32) (i, tag, mask uint32) {
	mask = uint32(len(t.index) - 1)
	return hash & mask, hash &^ mask, mask
}

func (t *Table[V]) slot(pos int) *uint32 {
	i, tag, mask := t.probe(t.hashes[pos])
	for t.index[i] != tag|uint32(pos+firstItem) {
		i = (i + 1) & mask
	}
	return &t.index[i]
}

func (t *Table[V]) place(pos int) {
	i, tag, mask := t.probe(t.hashes[pos])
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
		t.hashes = nil
		return
	}
	t.hashes = slices.Grow(t.hashes, size-len(t.hashes))
	for _, item := range t.items[len(t.hashes):] {
		t.hashes = append(t.hashes, hashOf(item.Key))
	}
	t.index = make([]uint32, 1<<bits.Len(uint(size+size/2)))
	for pos := range t.items {
		t.place(pos)
	}
}
