// Package store holds the data: the keyspace, its expiry index and the lock table.
// Each value type is a subpackage.
//
// It knows no protocol and never reads the clock: times are handed in, as Unix
// milliseconds. A value on disk is known here only by an opaque id.
package store

import "github.com/fakestash/fakestash/store/codec"

// Kind is the type of a value. The numbers are stored on disk.
type Kind uint8

// The kinds. The zero Kind is that of a missing key.
const (
	None Kind = iota
	String
	List
	Set
	SortedSet
	Hash
	Stream
	JSON
)

// String returns the name that TYPE gives.
func (k Kind) String() string {
	return [...]string{"none", "string", "list", "set", "zset", "hash", "stream", "json"}[k]
}

// GoneWhenEmpty reports whether a key of this kind is deleted with its last element.
func (k Kind) GoneWhenEmpty() bool { return k == List || k == Set || k == SortedSet || k == Hash }

// Value is what a key holds. The key's lock guards it: methods that only read
// run side by side, so they must not modify it.
type Value interface {
	Kind() Kind
	// Len returns the number of elements, which is 1 for a string. It is O(1).
	Len() int
	// Size returns the bare bytes of the contents. It is O(1).
	Size() int64
	// Encode writes everything that a client could observe, order included.
	Encode(w *codec.Writer)
}

// Expiring is a Value whose elements can expire one by one.
type Expiring interface {
	Value
	// Deadlines returns when the first element expires, or 0 if none does, and
	// when the last one does, or 0 if some element is permanent.
	Deadlines() (first, last int64)
	// Expire removes the elements whose deadline is now or earlier, in order of
	// deadline and then name.
	Expire(now int64)
}

// DiskID names one saved copy of a value. Zero is no copy.
type DiskID uint64
