package resp

import "bytes"

// Element is a plain value of a reply, or the header of an aggregate.
type Element struct {
	Kind byte   // its first byte, such as '$'
	Text []byte // a string's contents, or else the rest of the line
	N    int64  // an integer's value, or a length, which is -1 for a null of RESP2
}

// Null reports whether the element is a missing string or array.
func (e *Element) Null() bool { return e.Kind == '_' || e.N < 0 && e.Kind != ':' }

// Read reads the first element of some replies, and returns all that follows, which for an
// aggregate starts with its items. It trusts its input, which a [Reply] wrote. redcon
// reads no RESP3, and would walk everything inside an array again at each level of nesting.
func (e *Element) Read(replies []byte) (rest []byte) {
	const lineBreak = len("\r\n")
	end := bytes.IndexByte(replies, '\r')
	e.Kind, e.Text, e.N, rest = replies[0], replies[1:end], 0, replies[end+lineBreak:]
	switch e.Kind {
	case ':', '*', '%', '~', '>':
		e.N = integer(e.Text)
	case '$', '=':
		e.N = integer(e.Text)
		if e.N >= 0 {
			e.Text, rest = rest[:e.N], rest[int(e.N)+lineBreak:]
		}
	}
	return rest
}

func integer(text []byte) (n int64) {
	if text[0] == '-' {
		return -integer(text[1:])
	}
	for _, digit := range text {
		n = 10*n + int64(digit-'0')
	}
	return n
}
