package jsondoc

import (
	"iter"
	"slices"
)

// Type is the type of a JSON value.
type Type uint8

// The types. A whole number that fits an int64 is an Integer, however it was
// written, and any other is a Number.
const (
	Null Type = iota
	Boolean
	Integer
	Number
	String
	Array
	Object
)

// String returns the name that JSON.TYPE gives.
func (t Type) String() string {
	return [...]string{"null", "boolean", "integer", "number", "string", "array", "object"}[t]
}

// Node is a value in its place in a document.
type Node struct {
	value
	parent *body // nil for a root, and once the node is removed
}

type value struct {
	typ  Type
	bits uint64 // a Boolean, an Integer, or a Number's float64
	text string // a String, or a Number's text
	body *body  // of an Array, an Object, or a String that has been appended to
}

type body struct {
	parent   *body
	contents weight
	elements []*Node
	members  members
	buffer   []byte // holds a String's text, with room to grow
}

// weight is what a value adds to its document's Size and Len.
type weight struct{ bytes, values int64 }

func (w weight) plus(v weight) weight  { return weight{w.bytes + v.bytes, w.values + v.values} }
func (w weight) minus(v weight) weight { return weight{w.bytes - v.bytes, w.values - v.values} }

// memory estimates the heap that the weight takes.
func (w weight) memory() int64 { return w.bytes + 64*w.values }

func nameWeight(name string) weight { return weight{bytes: int64(len(name) + len(`"":`))} }

func newContainer(t Type) value { return value{typ: t, body: new(body)} }

func newBoolean(b bool) value {
	if b {
		return value{typ: Boolean, bits: 1}
	}
	return value{typ: Boolean}
}

// clone returns a copy of the value that is in no document.
func (n *Node) clone() value {
	if n.typ != Array && n.typ != Object {
		return value{typ: n.typ, bits: n.bits, text: n.text}
	}
	clone := newContainer(n.typ)
	for name, child := range n.Children() {
		clone.push(name, child.clone())
	}
	return clone
}

// push adds a last element to an Array, or a last member, with a new name, to an Object.
func (v *value) push(name string, child value) {
	if v.typ == Array {
		v.body.splice(len(v.body.elements), len(v.body.elements), &Node{value: child})
		return
	}
	v.body.add(&member{name: name, node: Node{value: child}, prev: v.body.members.last})
}

// Type returns the value's type.
func (n *Node) Type() Type { return n.typ }

// Int returns an Integer.
func (n *Node) Int() int64 { return int64(n.bits) }

// Bool returns a Boolean.
func (n *Node) Bool() bool { return n.bits != 0 }

// Text returns a String, or the text of a Number.
func (n *Node) Text() string { return n.text }

// Len returns the length of an Array, an Object or, in bytes, a String.
func (n *Node) Len() int {
	switch n.typ {
	case Array:
		return len(n.body.elements)
	case Object:
		return n.body.members.count
	}
	return len(n.text)
}

// Memory estimates the bytes of memory that the value takes.
func (n *Node) Memory() int64 { return n.weight().memory() }

// Children yields an Object's members in the order of their insertion, or an
// Array's elements, which have no name.
func (n *Node) Children() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) {
		switch n.typ {
		case Array:
			for _, element := range n.body.elements {
				if !yield("", element) {
					return
				}
			}
		case Object:
			for m := n.body.members.first; m != nil; m = m.next {
				if !yield(m.name, &m.node) {
					return
				}
			}
		}
	}
}

func (v *value) member(name string) *member {
	if v.typ != Object {
		return nil
	}
	return v.body.members.find(name)
}

func (v *value) weight() weight {
	size := len("null")
	switch v.typ {
	case Array, Object:
		return v.body.contents.plus(weight{int64(len("[]")), 1})
	case String:
		size = len(v.text) + len(`""`)
	case Number:
		size = len(v.text)
	case Integer:
		size = integerWidth(int64(v.bits))
	case Boolean:
		size = len("false") - int(v.bits)
	}
	return weight{int64(size), 1}
}

// depth returns the number of containers from the root to b, both included.
func (b *body) depth() (depth int) {
	for ; b != nil; b = b.parent {
		depth++
	}
	return depth
}

// grow adds w to b and to every container above it.
func (b *body) grow(w weight) {
	for ; b != nil; b = b.parent {
		b.contents = b.contents.plus(w)
	}
}

func (n *Node) setParent(parent *body) {
	n.parent = parent
	if n.body != nil {
		n.body.parent = parent
	}
}

// assign gives n a new value, and returns the old one.
func (n *Node) assign(v value) value {
	old := n.value
	n.parent.grow(v.weight().minus(old.weight()))
	if old.body != nil {
		old.body.parent = nil
	}
	n.value = v
	n.setParent(n.parent)
	return old
}

// splice puts nodes in the place of the elements from one index up to another.
func (b *body) splice(from, to int, nodes ...*Node) {
	var change weight
	for _, n := range b.elements[from:to] {
		change = change.minus(n.weight())
		n.setParent(nil)
	}
	for _, n := range nodes {
		change = change.plus(n.weight())
		n.setParent(b)
	}
	b.grow(change)
	if from == 0 && len(nodes) == 0 { // an array used as a queue is never shifted
		clear(b.elements[:to])
		b.elements = b.elements[to:]
	} else {
		b.elements = slices.Replace(b.elements, from, to, nodes...)
	}
	if n := len(b.elements); n <= to-from || cap(b.elements) > 4*n+16 { // let go of the spare room
		b.elements = slices.Clone(b.elements)
	}
}

// add links a member after m.prev.
func (b *body) add(m *member) {
	b.members.link(m)
	m.node.setParent(b)
	b.grow(m.node.weight().plus(nameWeight(m.name)))
}

// drop unlinks a member, which add can put back.
func (b *body) drop(m *member) {
	b.members.unlink(m)
	m.node.setParent(nil)
	b.grow(weight{}.minus(m.node.weight().plus(nameWeight(m.name))))
}
