// Package glob matches Redis's glob patterns, byte by byte.
package glob

// Match reports whether s matches pattern, in which * is any run of bytes, ? is
// one byte, [a-z] and [^abc] are classes, and \ quotes the next byte.
//
// Only the latest * is ever retried, so no pattern takes exponential time.
func Match(pattern, s string) bool {
	p, i := 0, 0
	afterStar, retry := -1, 0
	for i < len(s) {
		if p < len(pattern) {
			if pattern[p] == '*' {
				if p++; p == len(pattern) {
					return true
				}
				afterStar, retry = p, i
				continue
			}
			if width, ok := matchByte(pattern[p:], s[i]); ok {
				p, i = p+width, i+1
				continue
			}
		}
		if afterStar < 0 {
			return false
		}
		retry++
		p, i = afterStar, retry
	}
	for p < len(pattern) && pattern[p] == '*' {
		p++
	}
	return p == len(pattern)
}

// matchByte matches c against the first element of pattern, and returns that element's width.
func matchByte(pattern string, c byte) (width int, ok bool) {
	switch {
	case pattern[0] == '?':
		return 1, true
	case pattern[0] == '[':
		return matchClass(pattern, c)
	case pattern[0] == '\\' && len(pattern) > 1:
		return 2, pattern[1] == c
	}
	return 1, pattern[0] == c
}

func matchClass(pattern string, c byte) (width int, ok bool) {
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
		ok = ok || low <= c && c <= high
	}
	return min(p+1, len(pattern)), ok != negated
}
