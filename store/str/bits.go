package str

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// Bit 0 of a string is the highest bit of its first byte. Bits past the end read as zero.

// word returns the 64 bits that start at a byte.
func word(b []byte, at int64) uint64 {
	if at+8 <= int64(len(b)) {
		return binary.BigEndian.Uint64(b[at:])
	}
	var padded [8]byte
	copy(padded[:], b[min(at, int64(len(b))):])
	return binary.BigEndian.Uint64(padded[:])
}

// Bits returns width bits, at most 64, from an offset on.
func (s *String) Bits(offset int64, width int) uint64 {
	at, skip := offset/8, offset%8
	return (word(s.Bytes, at)<<skip | word(s.Bytes, at+8)>>(64-skip)) >> (64 - width)
}

// SetBits writes the low bits of value at an offset. They must lie within the string.
func (s *String) SetBits(offset int64, width int, value uint64) {
	for i := range int64(width) {
		b, shift := &s.Bytes[(offset+i)/8], 7-(offset+i)%8
		*b = *b&^(1<<shift) | byte(value>>(int64(width)-1-i)&1)<<shift
	}
}

// within returns which of the 64 bits from start on are at or after from, and before to.
func within(start, from, to int64) uint64 {
	return (math.MaxUint64 >> max(from-start, 0)) &^ (math.MaxUint64 >> (to - start))
}

// CountBits returns the number of ones from one bit up to, but not including, another.
func (s *String) CountBits(from, to int64) (n int64) {
	for start := from &^ 7; start < to; start += 64 {
		n += int64(bits.OnesCount64(word(s.Bytes, start/8) & within(start, from, to)))
	}
	return n
}

// FindBit returns the first one, or zero, in the range that CountBits takes, or -1.
func (s *String) FindBit(one bool, from, to int64) int64 {
	var flip uint64
	if !one {
		flip = math.MaxUint64
	}
	for start := from &^ 7; start < to; start += 64 {
		if found := (word(s.Bytes, start/8) ^ flip) & within(start, from, to); found != 0 {
			return start + int64(bits.LeadingZeros64(found))
		}
	}
	return -1
}

// Column sums up the same 64 bits of several strings. A bit is set in a field
// if it is set in that many of them.
type Column struct {
	First, AnyOther   uint64
	All, Odd, Several uint64
}

// Combine returns a string as long as the longest source, made by operator from each Column.
func Combine(sources [][]byte, operator func(Column) uint64) *String {
	first, others := sources[0], withoutIdleRepeats(sources[1:])
	slices.SortFunc(others, func(a, b []byte) int { return len(b) - len(a) })
	size := len(first)
	if len(others) > 0 {
		size = max(size, len(others[0]))
	}
	result := make([]byte, 0, size+7)
	for at := 0; at < size; at += 8 {
		w := word(first, int64(at))
		c := Column{First: w, All: w, Odd: w}
		for _, other := range others {
			if at >= len(other) { // and so have all that follow
				c.All = 0
				break
			}
			w = word(other, int64(at))
			c.Several |= w & (c.First | c.AnyOther)
			c.AnyOther |= w
			c.All &= w
			c.Odd ^= w
		}
		result = binary.BigEndian.AppendUint64(result, operator(c))
	}
	return &String{result[:size]}
}

// withoutIdleRepeats leaves each string two or three times at most. A further
// pair of it changes no Column, so naming a big string many times costs nothing.
func withoutIdleRepeats(sources [][]byte) (kept [][]byte) {
	type identity struct {
		start *byte
		size  int
	}
	identify := func(b []byte) identity {
		if len(b) == 0 {
			return identity{}
		}
		return identity{&b[0], len(b)}
	}
	left := map[identity]int{}
	for _, b := range sources {
		left[identify(b)]++
	}
	for _, b := range sources {
		id := identify(b)
		for range min(left[id], 2+left[id]%2) {
			kept = append(kept, b)
		}
		delete(left, id)
	}
	return kept
}
