package advice

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fakestash/fakestash/limits"
)

// Printable spells out, as Go would, each byte of s that is not UTF-8 and each
// character that a terminal would obey or hide.
func Printable(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, n := utf8.DecodeRuneInString(s)
		if strconv.IsPrint(r) && (r != utf8.RuneError || n > 1) {
			b.WriteString(s[:n])
		} else {
			b.WriteString(strings.Trim(strconv.Quote(s[:n]), `"`))
		}
		s = s[n:]
	}
	return b.String()
}

// Count writes n with commas between its thousands.
func Count(n int64) string {
	s := strconv.FormatInt(n, 10)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Bytes writes a size in the binary units that Upstash calls KB, MB and GB.
func Bytes(n int64) string {
	if n < limits.KiB {
		return Count(n) + " bytes"
	}
	size, units := float64(n)/limits.KiB, "KMGTPE"
	for size >= limits.KiB {
		size, units = size/limits.KiB, units[1:]
	}
	return fmt.Sprintf("%s %cB", strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0"), units[0])
}
