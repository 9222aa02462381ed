// Package glob matches Redis's glob patterns, byte by byte.
package glob

import (
	"math"
	"math/bits"
	"strings"
)

// Match reports whether s matches pattern, in which * is any run of bytes, ? is
// one byte, [a-z] and [^abc] are classes, and \ quotes the next byte.
//
// Stars cut a pattern into segments of fixed length. The first must start s and
// the last must end it. Each of the others takes the first place where it fits,
// so nothing is ever retried.
func Match(pattern, s string) bool {
	pattern, s, ok := matchStart(pattern, s)
	if !ok || pattern == "" {
		return ok && s == ""
	}
	for {
		pattern = strings.TrimLeft(pattern, "*")
		width, length := measure(pattern, len(s))
		if length > len(s) {
			return false
		}
		if width == len(pattern) {
			_, _, ok = matchStart(pattern, s[len(s)-length:])
			return ok
		}
		if s, ok = skipPast(pattern[:width], length, s); !ok {
			return false
		}
		pattern = pattern[width:]
	}
}

// matchStart matches the first segment against the start of s, and returns the rest of both.
func matchStart(pattern, s string) (restOfPattern, rest string, ok bool) {
	for pattern != "" && pattern[0] != '*' {
		var set byteSet
		width := set.read(pattern)
		if s == "" || !set.has(s[0]) {
			return "", "", false
		}
		pattern, s = pattern[width:], s[1:]
	}
	return pattern, s, true
}

// measure returns the width of the first segment and the number of bytes that
// it matches. It gives up once that number is over most.
func measure(pattern string, most int) (width, length int) {
	var unused byteSet
	for ; width < len(pattern) && pattern[width] != '*' && length <= most; length++ {
		width += unused.read(pattern[width:])
	}
	return width, length
}

// skipPast returns what follows the first match of a segment in s. It follows
// every possible start at once, with one bit for each (the shift-and method).
func skipPast(segment string, length int, s string) (rest string, ok bool) {
	const rows = math.MaxUint8 + 2 // one for each byte, and one for the state
	var short [rows]uint64
	table, words := short[:], (length+63)/64
	if words > 1 {
		table = make([]uint64, rows*words)
	}
	for i := range length {
		var set byteSet
		segment = segment[set.read(segment):]
		for j, word := range &set {
			for ; word != 0; word &= word - 1 {
				table[(j*64+bits.TrailingZeros64(word))*words+i/64] |= 1 << (i % 64)
			}
		}
	}
	matched := table[(rows-1)*words:] // bit i: the first i+1 elements match up to here
	for i := range len(s) {
		carry := uint64(1)
		for j, fits := range table[int(s[i])*words:][:words] {
			matched[j], carry = (matched[j]<<1|carry)&fits, matched[j]>>63
		}
		if matched[words-1]>>((length-1)%64) != 0 {
			return s[i+1:], true
		}
	}
	return "", false
}

// byteSet is the bytes that one element of a pattern matches.
type byteSet [4]uint64

func (b *byteSet) has(c byte) bool { return b[c/64]>>(c%64)&1 != 0 }

func (b *byteSet) add(low, high byte) {
	for i := low / 64; i <= high/64; i++ {
		from, to := max(low, i*64)%64, min(high, i*64+63)%64
		b[i] |= (math.MaxUint64 << from) & (math.MaxUint64 >> (63 - to))
	}
}

// read fills an empty set from the first element of pattern, and returns that element's width.
func (b *byteSet) read(pattern string) (width int) {
	c := pattern[0]
	switch {
	case c == '?':
		b.add(0, math.MaxUint8)
		return 1
	case c == '[':
		return b.readClass(pattern)
	case c == '\\' && len(pattern) > 1:
		c, width = pattern[1], 1
	}
	b[c/64] = 1 << (c % 64)
	return width + 1
}

// readClass lets the end of the pattern close a class, as Redis does.
func (b *byteSet) readClass(pattern string) (width int) {
	p := 1
	negated := p < len(pattern) && pattern[p] == '^'
	if negated {
		p++
	}
	for ; p < len(pattern) && pattern[p] != ']'; p++ {
		low, high := pattern[p], pattern[p]
		if low == '\\' && p+1 < len(pattern) {
			p++
			low, high = pattern[p], pattern[p]
		} else if p+2 < len(pattern) && pattern[p+1] == '-' {
			p += 2
			low, high = min(low, pattern[p]), max(low, pattern[p])
		}
		b.add(low, high)
	}
	if negated {
		*b = byteSet{^b[0], ^b[1], ^b[2], ^b[3]}
	}
	return min(p+1, len(pattern))
}
