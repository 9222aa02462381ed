// Package substring searches strings in linear time, whatever they hold.
package substring

import "strings"

// short is the length up to which the worst case of [strings.Index] does no harm.
const short = 256

// Index is [strings.Index], which on repetitive text can cost the product of the
// two lengths. A long part is found by the method of Knuth, Morris and Pratt.
func Index(s, part string) int {
	if len(part) <= short || len(part) >= len(s) {
		return strings.Index(s, part)
	}
	from := strings.Index(s, part[:short])
	if from < 0 || strings.HasPrefix(s[from:], part) {
		return from
	}
	// After n bytes have matched and the next has not, border[n] bytes still match.
	border := make([]int32, len(part))
	extend := func(n int32, c byte) int32 {
		for n > 0 && part[n] != c {
			n = border[n]
		}
		if part[n] == c {
			n++
		}
		return n
	}
	for n := 2; n < len(part); n++ {
		border[n] = extend(border[n-1], part[n-1])
	}
	var matched int32
	for i := from; i < len(s); i++ {
		matched = extend(matched, s[i])
		if int(matched) == len(part) {
			return i + 1 - len(part)
		}
	}
	return -1
}
