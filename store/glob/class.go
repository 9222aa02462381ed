package glob

import (
	"math"

	"github.com/fakestash/fakestash/internal/byteset"
)

// readClass fills an empty set from the ? or class that starts pattern, and returns
// its width. The end of the pattern closes a class, as in Redis.
func readClass(set *byteset.Set, pattern string) (width int) {
	if pattern[0] == '?' {
		set.Add(0, math.MaxUint8)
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
		set.Add(low, high)
	}
	if negated {
		*set = set.Inverse()
	}
	return min(p+1, len(pattern))
}
