package glob

import "math"

// byteSet is the bytes that one element of a pattern matches.
type byteSet [4]uint64

func (b *byteSet) has(c byte) bool { return b[c/64]>>(c%64)&1 != 0 }

func (b *byteSet) add(low, high byte) {
	for i := low / 64; i <= high/64; i++ {
		from, to := max(low, i*64)%64, min(high, i*64+63)%64
		b[i] |= (math.MaxUint64 << from) & (math.MaxUint64 >> (63 - to))
	}
}

// read fills an empty set from the ? or class that starts pattern, and returns
// its width. The end of the pattern closes a class, as in Redis.
func (b *byteSet) read(pattern string) (width int) {
	if pattern[0] == '?' {
		b.add(0, math.MaxUint8)
		return 1
	}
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
