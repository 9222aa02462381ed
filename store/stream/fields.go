package stream

import (
	"encoding/binary"
	"iter"
	"math/bits"

	"github.com/fakestash/fakestash/store/codec"
)

// Fields is the names and values of one entry, in turn. They are packed as a
// [codec.Writer] would write their number and then each string. They share the
// stream's memory, and are valid until an entry is next added or removed.
type Fields struct{ packed string }

// measure returns the bare bytes of an entry with these words, and their length when packed.
func measure(words [][]byte) (size int64, length int) {
	size, length = idSize, varintSize(len(words))
	for _, word := range words {
		size += int64(len(word))
		length += varintSize(len(word)) + len(word)
	}
	return size, length
}

// pack fills room, whose length measure gave.
func pack(room []byte, words [][]byte) {
	at := binary.PutUvarint(room, uint64(len(words)))
	for _, word := range words {
		at += binary.PutUvarint(room[at:], uint64(len(word)))
		at += copy(room[at:], word)
	}
}

func varintSize(n int) int { return (bits.Len(uint(n)|1) + 6) / 7 }

// Len returns the number of names and values together.
func (f Fields) Len() int { return codec.NewReader(f.packed).Count() }

// All yields each name and then its value.
func (f Fields) All() iter.Seq[string] {
	return func(yield func(string) bool) {
		r := codec.NewReader(f.packed)
		for range r.Count() {
			if !yield(r.String()) {
				return
			}
		}
	}
}

// size returns the bare bytes of an entry with these fields.
func (f Fields) size() int64 {
	size := int64(idSize)
	for word := range f.All() {
		size += int64(len(word))
	}
	return size
}

// valid reports whether f holds one pair or more, and nothing else.
func (f Fields) valid() bool {
	r := codec.NewReader(f.packed)
	n := r.Count()
	for range n {
		_ = r.String()
	}
	return r.Close() == nil && n > 0 && n%2 == 0
}
