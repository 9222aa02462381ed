package jsondoc

import (
	"encoding/binary"
	"strconv"
	"strings"

	"github.com/fakestash/fakestash/store/dense"
)

// value is a JSON value. The zero value is null.
//
// A container whose children fit in one chunk is packed: its body is that chunk.
// Any other container, and a string of over maxChunk bytes, is big. So the form
// of a value follows from its contents, whatever changes led to them.
type value struct {
	typ  Type
	body string // a scalar's text, without quotes or escapes, or a container's packed children
	big  *big
}

// big is what does not fit in a chunk: a long string, or a container's tree.
type big struct {
	typ    Type
	text   []byte // of a String, with room to grow
	weight weight
	tree
}

func newBoolean(b bool) value { return value{typ: Boolean, body: strconv.FormatBool(b)} }

// newString keeps text, whose bytes must not change.
func newString(text []byte) value {
	if len(text) <= maxChunk {
		return value{typ: String, body: dense.View(text)}
	}
	return (&big{typ: String, text: text, weight: stringWeight(len(text))}).value()
}

// newContainer copies the chunks, and takes over the big values in them.
func newContainer(t Type, chunks ...chunk) value {
	if whole, rest := join(chunks); len(rest) == 0 && whole.packable() {
		return value{typ: t, body: whole.packed}
	}
	b := newTree(t)
	for len(chunks) > 0 {
		var next chunk
		next, chunks = join(chunks)
		b.push(next)
	}
	b.reindex()
	return b.value()
}

func (b *big) value() value { return value{b.typ, dense.View(b.text), b} }

func (v value) container() bool { return v.typ == Array || v.typ == Object }

// appendTo packs v. A big value leaves only a mark.
func (v value) appendTo(packed []byte) []byte {
	if v.big != nil {
		return append(packed, byte(bigMark))
	}
	packed = binary.AppendUvarint(packed, uint64(len(v.body))<<typeBits|uint64(v.typ))
	return append(packed, v.body...)
}

// length is [Node.Len].
func (v value) length() (n int) {
	switch {
	case !v.container():
		return len(v.body)
	case v.big != nil:
		return v.big.root.count
	}
	for at := 0; at < len(v.body); at = skip(v.body, at) {
		n++
	}
	if v.typ == Object {
		return n / 2
	}
	return n
}

// child returns the child that p picks, if there is one, and its position.
func (v value) child(p pick) (child value, position int, ok bool) {
	switch {
	case !v.container() || p.named != (v.typ == Object):
		return value{}, 0, false
	case p.named && v.big != nil:
		return v.big.member(p.name)
	case p.named:
		return chunk{packed: v.body}.member(p.name)
	case p.index < 0:
		return value{}, 0, false
	}
	c, start := v.chunkAt(p.index)
	at := c.offset(Array, p.index-start)
	if at == len(c.packed) {
		return value{}, p.index, false
	}
	child, _ = c.read(at)
	return child, p.index, true
}

// chunkAt returns the chunk of a container that holds a position, and the chunk's first position.
func (v value) chunkAt(position int) (c chunk, start int) {
	if v.big == nil {
		return chunk{packed: v.body}, 0
	}
	leaf, start := v.big.root.leafAt(position)
	return leaf.chunk, start
}

// splice puts chunks in the place of a container's children from one position up to
// another, which makes it heavier by grown. A big container changes in place.
func (v value) splice(from, to int, added []chunk, grown weight) value {
	if v.big != nil {
		v.big.splice(from, to, added)
		v.big.weight = v.big.weight.plus(grown)
		return v.big.settle()
	}
	head, rest := chunk{packed: v.body, count: v.length()}.cut(v.typ, from)
	_, tail := rest.cut(v.typ, to-from)
	return newContainer(v.typ, between(make([]chunk, 0, 3), head, added, tail)...)
}

// chunks returns a container's children from one position up to another.
func (v value) chunks(from, to int) (chunks []chunk) {
	for from < to {
		c, start := v.chunkAt(from)
		if v.big == nil {
			c.count = v.length()
		}
		_, c = c.cut(v.typ, from-start)
		c, _ = c.cut(v.typ, min(to-from, c.count))
		chunks = append(chunks, c)
		from += c.count
	}
	return chunks
}

// extend returns a String with a suffix, and leaves v as it was.
func (v value) extend(suffix string) value {
	size := len(v.body) + len(suffix)
	if v.big != nil && size <= cap(v.big.text) {
		return newString(append(v.big.text, suffix...))
	}
	text := append(make([]byte, 0, size+len(v.body)/4), v.body...)
	return newString(append(text, suffix...))
}

// detach returns v with a body that keeps no other value's memory alive.
func (v value) detach() value {
	if v.big == nil {
		v.body = strings.Clone(v.body)
	}
	return v
}

// clone returns a copy that can change by itself. The two share their packed bytes.
func (b *big) clone() *big {
	if b == nil {
		return nil
	}
	if b.typ == String {
		return newString(b.text[:len(b.text):len(b.text)]).big
	}
	clone := newTree(b.typ)
	for leaf := b.root.first(); leaf != nil; leaf = leaf.next() {
		clone.push(chunk{leaf.packed, leaf.big.clone(), leaf.count})
	}
	clone.reindex()
	return clone
}

// cursor goes through a container's children.
type cursor struct {
	name  string // of an Object's member
	value value

	named bool
	chunk chunk
	at    int
	leaf  *node
}

// children returns a cursor that stands before the first child, if v has any.
func (v value) children() cursor {
	switch {
	case !v.container():
		return cursor{}
	case v.big == nil:
		return chunk{packed: v.body}.children(v.typ)
	}
	leaf := v.big.root.first()
	return cursor{named: v.typ == Object, chunk: leaf.chunk, leaf: leaf}
}

func (c *cursor) next() bool {
	if c.at == len(c.chunk.packed) {
		if c.leaf == nil {
			return false
		}
		if c.leaf = c.leaf.next(); c.leaf == nil {
			return false
		}
		c.chunk, c.at = c.leaf.chunk, 0
	}
	if c.named {
		_, start, end := header(c.chunk.packed, c.at)
		c.name, c.at = c.chunk.packed[start:end], end
	}
	c.value, c.at = c.chunk.read(c.at)
	return true
}
