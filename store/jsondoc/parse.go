package jsondoc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"
)

var errTooDeep = fmt.Errorf("ERR JSON is nested more than %d levels deep", MaxDepth)

// Text is well-formed JSON text.
type Text struct {
	data []byte
	used bool // a Job has built it once, so that more are copies
}

// Check returns data as a Text, which shares its memory. For malformed text the
// error is that of Go's parser, as on Upstash.
func Check(data []byte) (*Text, error) {
	if !json.Valid(data) {
		return nil, json.Unmarshal(data, new(json.RawMessage))
	}
	return &Text{data: data}, nil
}

// Parse builds the value, which shares no memory with the text.
func (t *Text) Parse() (*Node, error) { return t.parse(MaxDepth) }

func (t *Text) parse(levels int) (*Node, error) {
	p := parser{rest: t.data}
	v, err := p.value(levels)
	if err != nil {
		return nil, err
	}
	return &Node{value: v}, nil
}

// parser reads text that is known to be well formed.
type parser struct {
	rest  []byte
	names [32]string // recent ones, which the objects of an array mostly repeat
}

// peek skips blanks and separators, and returns the first byte of the next token.
func (p *parser) peek() byte {
	for p.rest[0] <= ' ' || p.rest[0] == ',' || p.rest[0] == ':' {
		p.rest = p.rest[1:]
	}
	return p.rest[0]
}

func (p *parser) take(n int) []byte {
	token := p.rest[:n]
	p.rest = p.rest[n:]
	return token
}

func (p *parser) value(levels int) (value, error) {
	switch p.peek() {
	case '[':
		return p.container(Array, ']', levels)
	case '{':
		return p.container(Object, '}', levels)
	case '"':
		text, err := unquote(p.take(quotedLen(p.rest)), "")
		return value{typ: String, text: text}, err
	}
	end := 1
	for end < len(p.rest) && p.rest[end] > ' ' && p.rest[end] != ',' && p.rest[end] != ']' && p.rest[end] != '}' {
		end++
	}
	switch token := p.take(end); token[0] {
	case 'n':
		return value{}, nil
	case 't', 'f':
		return newBoolean(token[0] == 't'), nil
	default:
		return parseNumber(token)
	}
}

func (p *parser) container(t Type, closer byte, levels int) (value, error) {
	if levels <= 0 {
		return value{}, errTooDeep
	}
	n := newContainer(t)
	for p.take(1); p.peek() != closer; {
		if err := p.child(&n, levels-1); err != nil {
			return value{}, err
		}
	}
	p.take(1)
	return n, nil
}

// child reads one element or member into n. A repeated name keeps its first
// place and its last value.
func (p *parser) child(n *value, levels int) (err error) {
	var name string
	if n.typ == Object {
		if name, err = p.name(); err != nil {
			return err
		}
	}
	child, err := p.value(levels)
	if err != nil {
		return err
	}
	if m := n.member(name); m != nil {
		m.node.assign(child)
	} else {
		n.push(name, child)
	}
	return nil
}

func (p *parser) name() (_ string, err error) {
	token := p.take(quotedLen(p.rest))
	recent := &p.names[(len(token)+int(token[1])+7*int(token[len(token)-2]))%len(p.names)]
	*recent, err = unquote(token, *recent)
	return *recent, err
}

// unquote returns the text of a string. It returns likely itself, not a copy, if that is the text.
func unquote(token []byte, likely string) (string, error) {
	if text := token[1 : len(token)-1]; bytes.IndexByte(text, '\\') < 0 && utf8.Valid(text) {
		if string(text) == likely {
			return likely, nil
		}
		return string(text), nil
	}
	var s string
	err := json.Unmarshal(token, &s)
	return s, err
}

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
