// Package wire is a raw RESP2 and RESP3 client. It keeps every distinction that
// the protocol makes, which ordinary clients hide, and writes replies as text.
package wire

import "slices"

// Kind is the type of a reply. Most are named by their first byte on the wire.
type Kind byte

// The kinds of reply.
const (
	Status   Kind = '+'
	Error    Kind = '-'
	Int      Kind = ':'
	Bulk     Kind = '$'
	Array    Kind = '*'
	Nil      Kind = 'n' // RESP2's $-1
	NilArray Kind = 'N' // RESP2's *-1
	Null     Kind = '_'
	Double   Kind = ','
	Bool     Kind = '#'
	Big      Kind = '('
	Verbatim Kind = '='
	Map      Kind = '%'
	Set      Kind = '~'
	Push     Kind = '>'
)

// The kinds that only [Parse] returns: they stand for many replies.
const (
	Any     Kind = '?'
	Between Kind = '.' // an integer between its two items
	Regexp  Kind = '/'
)

// Value is one reply.
type Value struct {
	Kind   Kind
	Text   string
	Items  []Value // a map's keys and values alternate
	Prefix bool    // Text is only the start of the reply's text
}

// IsPattern reports whether any part of v stands for many replies.
func (v Value) IsPattern() bool {
	return v.Prefix || v.Kind == Any || v.Kind == Between || v.Kind == Regexp ||
		slices.ContainsFunc(v.Items, Value.IsPattern)
}

// Texts returns the text of each item.
func (v Value) Texts() []string {
	texts := make([]string, len(v.Items))
	for i, item := range v.Items {
		texts[i] = item.Text
	}
	return texts
}

// In returns the obvious counterpart of v in a protocol, 2 or 3.
func (v Value) In(protocol int) Value {
	v.Items = slices.Clone(v.Items)
	for i, item := range v.Items {
		v.Items[i] = item.In(protocol)
	}
	if protocol == 3 {
		if v.Kind == Nil || v.Kind == NilArray {
			v.Kind = Null
		}
		return v
	}
	switch v.Kind {
	case Null:
		v.Kind = Nil
	case Map, Set, Push:
		v.Kind = Array
	case Double, Big:
		v.Kind = Bulk
	case Verbatim:
		v.Kind = Bulk
		v.Text = v.Text[min(len(v.Text), len("txt:")):]
	case Bool:
		v.Kind = Int
		v.Text = map[string]string{"t": "1", "f": "0"}[v.Text]
	}
	return v
}
