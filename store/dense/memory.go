package dense

import "unsafe"

// These estimates take no account of how a value came to be, so that one which
// grew and one which was decoded are charged alike. Each lies between the two.

// Memory estimates the bytes of heap that the items and the index take, without
// the bytes of the keys.
func (t *Table[V]) Memory() int64 {
	const indexPerItem = 8 // the index is about half full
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

// TreeMemory estimates the bytes of heap that a B-tree of n items takes, as some
// values keep beside their table. Its nodes are half full once the first has split.
func TreeMemory[T any](n int) int64 {
	const bare, node = 160, 64
	var item T
	items := int64(n) * int64(unsafe.Sizeof(item))
	if n < node {
		return bare + items*4/3
	}
	return bare + items*2
}
