package console

import (
	"strings"
	"unicode/utf8"

	"github.com/fakestash/fakestash/internal/printable"
)

// text is any bytes, ready to be shown. Its pieces alternate between literal and spelled out, so
// that the page can tell the byte \xff from those four characters.
type text []string

func spell(s string) text {
	pieces := text{}
	var piece strings.Builder
	for len(s) > 0 {
		_, size := utf8.DecodeRuneInString(s)
		shown := printable.Text(s[:size])
		spelled := shown != s[:size]
		inSpelledPiece := len(pieces)%2 == 1
		if spelled != inSpelledPiece {
			pieces = append(pieces, piece.String())
			piece.Reset()
		}
		piece.WriteString(shown)
		s = s[size:]
	}
	return append(pieces, piece.String())
}
