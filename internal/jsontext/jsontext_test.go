package jsontext

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestStyles(t *testing.T) {
	const text = "a\"\\/\b\f\n\r\t\x00\x1f\x7fé😀\ufffd\xff\xe2\x82"
	for style, want := range map[*Style]string{
		Minimal: `a\"\\/\b\f\n\r\t\u0000\u001f` + "\x7fé😀\ufffd\xff\xe2\x82",
		Unicode: `a\"\\/\b\f\n\r\t\u0000\u001f` + "\x7fé😀\ufffd\ufffd\ufffd\ufffd",
		CJSON:   `a\"\\\/\b\f\n\r\t\u0000\u001f\u007f` + "é😀\ufffd\xff\xe2\x82",
	} {
		var got, plain, escape string
		for rest := text; rest != ""; got += plain + escape {
			plain, escape, rest = style.Cut(rest)
		}
		assert.Equal(t, want, got)
	}
}
