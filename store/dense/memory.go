package dense

import "unsafe"

// These estimates take no account of how a value came to be, so that one which
// grew and one which was decoded are charged alike. Each lies between the two.

// Memory estimates the bytes of heap that the items and the index take, without
// the bytes of the keys.
func (t *Table[V]) Memory() int64 {
	const indexPerItem = 13 // a hash, and an index that is about half full
	n := int64(t.Len())
	items := n * int64(unsafe.Sizeof(Item[V]{})) * 4 / 3
	if n <= unindexed {
		return items
	}
	return items + n*indexPerItem
}

// StringsMemory estimates the bytes of heap that n strings take, of size bytes
// in all. The allocator rounds each one up.
func StringsMemory(n int, size int64) int64 { return size + size/16 + 4*int64(n) }
