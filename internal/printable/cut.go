package printable

import "unicode/utf8"

// Cut returns at most the first n bytes of s, and ends before a character that would not fit whole.
func Cut(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for start := n; start >= max(0, n-utf8.UTFMax+1); start-- {
		if _, size := utf8.DecodeRuneInString(s[start:]); start+size > n && size > 1 {
			return s[:start]
		}
	}
	return s[:n]
}
