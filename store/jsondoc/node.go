package jsondoc

import (
	"iter"
	"strconv"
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

// Node is a value. One from [Job.FindOnce] also knows its place in a document, so
// a job can change it, and it then shows the result. The zero Node is null.
type Node struct {
	value
	doc *Doc
	at  location
}

// Type returns the value's type.
func (n *Node) Type() Type { return n.typ }

// Int returns an Integer.
func (n *Node) Int() int64 { return n.integer() }

// Bool returns a Boolean.
func (n *Node) Bool() bool { return n.body == strconv.FormatBool(true) }

// Text returns a String, or the text of a Boolean or a number.
func (n *Node) Text() string {
	if n.container() {
		return ""
	}
	return n.body
}

// Len returns the length of an Array, an Object or, in bytes, a String.
func (n *Node) Len() int { return n.length() }

// Memory estimates the bytes of memory that the value takes.
func (n *Node) Memory() int64 { return n.memory() }

// Children yields an Object's members in the order of their insertion, or an
// Array's elements, which have no name.
func (n *Node) Children() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		for c := n.children(); c.next(); {
			if !yield(c.name, Node{value: c.value}) {
				return
			}
		}
	}
}
