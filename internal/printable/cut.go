package printable

import "unicode/utf8"

// Cut returns at most the first n bytes of s, and ends before a character that would not fit whole.
func Cut[T string | []byte](s T, n int) T {
	if len(s) <= n {
		return s
	}
	if utf8.RuneStart(s[n]) {
		return s[:n]
	}
	for start := n - 1; start >= max(0, n-utf8.UTFMax+1); start-- {
		char := s[start:min(len(s), start+utf8.UTFMax)] // short enough to convert without allocating
		_, size := utf8.DecodeRuneInString(string(char))
		if size > 1 && start+size > n {
			return s[:start]
		}
	}
	return s[:n]
}
