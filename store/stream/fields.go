package stream

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"strings"

	"github.com/fakestash/fakestash/store/codec"
)

// Fields is the names and values of one entry, in turn. They are packed in one
// allocation, as a [codec.Writer] would write their number and then each string.
type Fields struct{ packed string }

func pack(words [][]byte) Fields {
	size := varintSize(len(words))
	for _, word := range words {
		size += varintSize(len(word)) + len(word)
	}
	var b strings.Builder
	var scratch [binary.MaxVarintLen64]byte
	b.Grow(size)
	b.Write(binary.AppendUvarint(scratch[:0], uint64(len(words))))
	for _, word := range words {
		b.Write(binary.AppendUvarint(scratch[:0], uint64(len(word))))
		b.Write(word)
	}
	return Fields{b.String()}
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
