package search

import (
	"math"
	"slices"
	"strings"

	"github.com/fakestash/fakestash/store/jsondoc"
)

// options reads the members of an operator's object. A null member is an absent one.
type options struct {
	r      *request
	object jsondoc.Node
	owner  string // what an error calls the operator
}

func (o options) get(name string) (jsondoc.Node, bool) {
	if o.object.Type() == jsondoc.Object && !o.r.spend(4*o.object.Len()) {
		return jsondoc.Node{}, false
	}
	node, ok := member(o.object, name)
	return node, ok && node.Type() != jsondoc.Null
}

func (o options) has(name string) bool {
	_, ok := o.get(name)
	return ok
}

func (o options) wrong(name, want string) { o.r.failf("%s: '%s' must be %s", o.owner, name, want) }

// typed returns a member if it is present and of a type.
func (o options) typed(name string, t jsondoc.Type, want string) (jsondoc.Node, bool) {
	node, ok := o.get(name)
	if ok && node.Type() != t && (t != jsondoc.Number || !node.Type().Numeric()) {
		o.wrong(name, want)
		return jsondoc.Node{}, false
	}
	return node, ok
}

func (o options) number(name string, otherwise float64) float64 {
	if node, ok := o.typed(name, jsondoc.Number, "a number"); ok {
		return o.r.numberIn(node, name)
	}
	return otherwise
}

// count reads a whole number from 0 to the greatest of 32 bits.
func (o options) count(name string, otherwise int) int {
	return o.between(name, otherwise, 0, math.MaxInt32)
}

func (o options) between(name string, otherwise, least, most int) int {
	n := o.number(name, float64(otherwise))
	if n < float64(least) || n > float64(most) || n != math.Trunc(n) {
		o.r.failf("%s: '%s' must be an integer from %d to %d", o.owner, name, least, most)
		return otherwise
	}
	return int(n)
}

func (o options) flag(name string, otherwise bool) bool {
	if node, ok := o.typed(name, jsondoc.Boolean, "a boolean"); ok {
		return node.Bool()
	}
	return otherwise
}

func (o options) text(name string) string {
	node, _ := o.typed(name, jsondoc.String, "a string")
	return node.Text()
}

// choice reads one of some words, of which the first is the default.
func (o options) choice(name string, words ...string) string {
	if !o.has(name) {
		return words[0]
	}
	word := o.text(name)
	if !slices.Contains(words, word) {
		o.wrong(name, "one of "+strings.Join(words, ", "))
	}
	return word
}

// list reads an array of up to most elements.
func (o options) list(name string, most int) (nodes []jsondoc.Node) {
	array, ok := o.typed(name, jsondoc.Array, "an array")
	if !ok {
		return nil
	}
	if array.Len() > most {
		o.r.fail(tooMany("elements in '"+name+"'", most))
	}
	if !o.r.spend(50 * array.Len()) {
		return nil
	}
	for _, node := range array.Children() {
		nodes = append(nodes, node)
	}
	return nodes
}

// inner returns the options in a member that is an object.
func (o options) inner(name string) options {
	o.object, _ = o.typed(name, jsondoc.Object, "an object")
	return o
}
