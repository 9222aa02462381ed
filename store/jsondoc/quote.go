package jsondoc

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// quotedLen returns the length of the quoted text at the start of b, whose
// first byte is the quote, or 0 if it is not closed.
func quotedLen(b []byte) int {
	for i := 1; i < len(b); i++ {
		switch b[i] {
		case b[0]:
			return i + 1
		case '\\':
			i++
		}
	}
	return 0
}

// appendUnescaped appends what stood between quotes, and reports whether its
// escapes are good. They are JSON's, and for paths also \', \xXX and \UXXXX.
func appendUnescaped(out []byte, text string) (_ []byte, ok bool) {
	for {
		at := strings.IndexByte(text, '\\')
		if at < 0 {
			return append(out, text...), true
		}
		out = append(out, text[:at]...)
		text = text[at:]
		if r, ok := hexEscape(text, "uU", 4); ok {
			text = text[len(`\uXXXX`):]
			low, _ := hexEscape(text, "uU", 4)
			if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
				r = pair
				text = text[len(`\uXXXX`):]
			}
			out = utf8.AppendRune(out, r)
		} else if b, ok := hexEscape(text, "x", 2); ok {
			out = append(out, byte(b))
			text = text[len(`\xXX`):]
		} else if i := strings.IndexByte(`btnfr"'\/`, text[1]); i >= 0 {
			out = append(out, "\b\t\n\f\r\"'\\/"[i])
			text = text[2:]
		} else {
			return out, false
		}
	}
}

// hexEscape reads a backslash, one of some letters, and so many hexadecimal digits.
func hexEscape(text, letters string, digits int) (r rune, ok bool) {
	if len(text) < 2+digits || text[0] != '\\' || strings.IndexByte(letters, text[1]) < 0 {
		return 0, false
	}
	n, err := strconv.ParseUint(text[2:2+digits], 16, 16)
	return rune(n), err == nil
}
