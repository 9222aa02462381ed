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
	return p.value(levels)
}

// parser reads text that is known to be well formed.
type parser struct{ rest []byte }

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

func (p *parser) value(levels int) (*Node, error) {
	switch p.peek() {
	case '[':
		return p.container(Array, ']', levels)
	case '{':
		return p.container(Object, '}', levels)
	case '"':
		text, err := p.string()
		return &Node{value: value{typ: String, text: text}}, err
	}
	end := 1
	for end < len(p.rest) && p.rest[end] > ' ' && p.rest[end] != ',' && p.rest[end] != ']' && p.rest[end] != '}' {
		end++
	}
	switch token := p.take(end); token[0] {
	case 'n':
		return new(Node), nil
	case 't', 'f':
		return &Node{value: newBoolean(token[0] == 't')}, nil
	default:
		number, err := parseNumber(token)
		return &Node{value: number}, err
	}
}

func (p *parser) container(t Type, closer byte, levels int) (*Node, error) {
	if levels <= 0 {
		return nil, errTooDeep
	}
	n := newContainer(t)
	for p.take(1); p.peek() != closer; {
		if err := p.child(n, levels-1); err != nil {
			return nil, err
		}
	}
	p.take(1)
	return n, nil
}

// child reads one element or member into n. A repeated name keeps its first
// place and its last value.
func (p *parser) child(n *Node, levels int) (err error) {
	var name string
	if n.typ == Object {
		if name, err = p.string(); err != nil {
			return err
		}
	}
	child, err := p.value(levels)
	if err != nil {
		return err
	}
	if n.typ == Array {
		n.body.splice(n.Len(), n.Len(), child)
	} else if m := n.member(name); m != nil {
		m.node.assign(child.value)
	} else {
		n.body.add(&member{name: name, node: child, prev: n.body.members.last})
	}
	return nil
}

func (p *parser) string() (string, error) {
	token := p.take(quotedLen(p.rest))
	if bytes.IndexByte(token, '\\') < 0 && utf8.Valid(token) {
		return string(token[1 : len(token)-1]), nil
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
