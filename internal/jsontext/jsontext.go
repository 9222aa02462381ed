// Package jsontext escapes the contents of JSON strings. It hands out pieces, so
// that each caller can meter, bound or stream what it writes.
package jsontext

import (
	"fmt"
	"unicode/utf8"
)

// The bytes that have a short escape, and the letter of each.
const (
	Escaped = "\"\\\b\f\n\r\t/"
	Letters = `"\bfnrt/`
)

// Style says which bytes of a string do not stand for themselves.
type Style struct {
	special [256]bool
	escapes [256]string
}

// The styles.
var (
	// Minimal escapes what JSON demands, and passes invalid UTF-8 through.
	Minimal = newStyle("", false)
	// Unicode is Minimal, with U+FFFD for each byte of invalid UTF-8.
	Unicode = newStyle("", true)
	// CJSON is Minimal, and escapes the slash and DEL too.
	CJSON = newStyle("/\x7f", false)
)

func newStyle(more string, validUTF8 bool) *Style {
	s := new(Style)
	for b := range byte(' ') {
		s.escape(b)
	}
	for _, b := range []byte(`"\` + more) {
		s.escape(b)
	}
	for b := utf8.RuneSelf; validUTF8 && b < len(s.special); b++ {
		s.special[b] = true
		s.escapes[b] = string(utf8.RuneError)
	}
	return s
}

func (s *Style) escape(b byte) {
	s.special[b] = true
	s.escapes[b] = fmt.Sprintf(`\u%04x`, b)
	for i := range len(Escaped) {
		if Escaped[i] == b {
			s.escapes[b] = `\` + Letters[i:i+1]
		}
	}
}

// Cut returns the start of text that stands for itself, what to write for the
// byte after that, and the rest. At the end of text, escape and rest are empty.
func (s *Style) Cut(text string) (plain, escape, rest string) {
	for i := 0; i < len(text); i++ {
		b := text[i]
		if !s.special[b] {
			continue
		}
		_, size := utf8.DecodeRuneInString(text[i:])
		if size == 1 {
			return text[:i], s.escapes[b], text[i+1:]
		}
		i += size - 1
	}
	return text, "", ""
}
