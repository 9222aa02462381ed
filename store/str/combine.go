package str

import (
	"bytes"
	"crypto/subtle"
	"encoding/binary"
)

// Operator combines strings bit by bit into a new one of the given size, which
// is that of the longest. The shorter ones count as padded with zeros.
type Operator func(size int, first []byte, others [][]byte) []byte

// Combine applies an operator to one or more strings.
func Combine(sources [][]byte, operator Operator) *String {
	size := 0
	for _, source := range sources {
		size = max(size, len(source))
	}
	return &String{Bytes: operator(size, sources[0], withoutIdleRepeats(sources[1:]))}
}

// And keeps the bits that are in every string.
func And(size int, first []byte, others [][]byte) []byte {
	shortest := len(first)
	for _, other := range others {
		shortest = min(shortest, len(other))
	}
	result := padded(first[:shortest], size)
	for _, other := range others {
		and(result, other[:shortest])
	}
	return result
}

// Or keeps the bits that are in any string.
func Or(size int, first []byte, others [][]byte) []byte {
	result := padded(first, size)
	for _, other := range others {
		or(result, other)
	}
	return result
}

// Xor keeps the bits that are in an odd number of strings.
func Xor(size int, first []byte, others [][]byte) []byte {
	result := padded(first, size)
	for _, other := range others {
		xor(result, other)
	}
	return result
}

// Not keeps the bits that are not in the first string.
func Not(size int, first []byte, _ [][]byte) []byte {
	return xor(bytes.Repeat([]byte{0xff}, size), first)
}

// FirstAndOthers keeps the bits that are in the first string and in another.
func FirstAndOthers(size int, first []byte, others [][]byte) []byte {
	result := Or(size, nil, others)
	clear(result[len(first):])
	return and(result, first)
}

// OnlyFirst keeps the bits that are in the first string and in no other.
func OnlyFirst(size int, first []byte, others [][]byte) []byte {
	return xor(FirstAndOthers(size, first, others), first)
}

// OnlyOthers keeps the bits that are in some string, but not in the first.
func OnlyOthers(size int, first []byte, others [][]byte) []byte {
	return xor(Or(size, first, others), first)
}

// OnlyOne keeps the bits that are in exactly one string.
func OnlyOne(size int, first []byte, others [][]byte) []byte {
	seen := padded(first, size)
	several := make([]byte, size)
	var again []byte
	for _, other := range others {
		again = append(again[:0], seen[:len(other)]...)
		or(several, and(again, other))
		or(seen, other)
	}
	return xor(seen, several)
}

func padded(b []byte, size int) []byte {
	result := make([]byte, size)
	copy(result, b)
	return result
}

// and, or and xor change as much of to as b is long. Each has its own loop,
// as a call for every word would take several times as long.
func and(to, b []byte) []byte {
	rest := to
	for ; len(b) >= 8 && len(rest) >= 8; rest, b = rest[8:], b[8:] {
		binary.LittleEndian.PutUint64(rest, binary.LittleEndian.Uint64(rest)&binary.LittleEndian.Uint64(b))
	}
	for i := range b {
		rest[i] &= b[i]
	}
	return to
}

func or(to, b []byte) {
	for ; len(b) >= 8 && len(to) >= 8; to, b = to[8:], b[8:] {
		binary.LittleEndian.PutUint64(to, binary.LittleEndian.Uint64(to)|binary.LittleEndian.Uint64(b))
	}
	for i := range b {
		to[i] |= b[i]
	}
}

func xor(to, b []byte) []byte {
	subtle.XORBytes(to, to[:len(b)], b)
	return to
}

// withoutIdleRepeats leaves each string two or three times at most. A further
// pair of it changes no result, so naming a big string many times costs nothing.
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
