package str

import (
	"encoding/binary"
	"math"
	"math/bits"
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
	s.Own()
	for i := range int64(width) {
		bit := byte(value >> (int64(width) - 1 - i) & 1)
		b := &s.Bytes[(offset+i)/8]
		shift := 7 - (offset+i)%8
		*b = *b&^(1<<shift) | bit<<shift
	}
}

// CountBits returns the number of ones from one bit up to, but not including, another.
// Both lie within the string, or at its end.
func (s *String) CountBits(from, to int64) int64 {
	n := bits.OnesCount64(s.Bits(to&^7, int(to%8))) - bits.OnesCount64(s.Bits(from&^7, int(from%8)))
	b := s.Bytes[from/8 : to/8]
	for ; len(b) >= 32; b = b[32:] {
		n += countWord(b) + countWord(b[8:]) + countWord(b[16:]) + countWord(b[24:])
	}
	for _, rest := range b {
		n += bits.OnesCount8(rest)
	}
	return int64(n)
}

func countWord(b []byte) int { return bits.OnesCount64(binary.LittleEndian.Uint64(b)) }

// FindBit returns the first one, or zero, from one bit up to, but not including,
// another, or -1. The range may reach past the string's end.
func (s *String) FindBit(one bool, from, to int64) int64 {
	var unwanted uint64
	if !one {
		unwanted = math.MaxUint64
	}
	for from < to {
		if found := s.Bits(from, 64) ^ unwanted; found != 0 {
			from += int64(bits.LeadingZeros64(found))
			break
		}
		from = (from + 64) &^ 7
		b := s.Bytes[min(from/8, s.Size()):min(max(from, to)/8, s.Size())]
		for ; len(b) >= 8 && binary.LittleEndian.Uint64(b) == unwanted; b = b[8:] {
			from += 64
		}
	}
	if from >= to {
		return -1
	}
	return from
}
