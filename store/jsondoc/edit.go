package jsondoc

import (
	"errors"
	"slices"

	"github.com/fakestash/fakestash/store/dense"
)

var errIndex = errors.New("ERR index out of bounds")

// Condition says when Set writes.
type Condition uint8

// The conditions.
const (
	Always    Condition = iota
	IfMissing           // NX
	IfPresent           // XX
)

// Set stores a value at every match of a path. If there is none, it adds the
// child that the path's last step names.
func (j *Job) Set(d *Doc, p Path, t *Text, when Condition) {
	matches := outermost(j.FindOnce(d, p))
	if present := len(matches) > 0; when == Always || present == (when == IfPresent) {
		j.put(d, p, matches, t, func(n, v *Node) { j.assign(n, v.value) })
	}
}

// Merge is Set for a patch, as in RFC 7386.
func (j *Job) Merge(d *Doc, p Path, t *Text) { j.put(d, p, j.FindOnce(d, p), t, j.merge) }

func (j *Job) put(d *Doc, p Path, matches []Match, t *Text, apply func(n, v *Node)) {
	if len(matches) == 0 {
		matches = j.create(d, p)
	}
	for _, m := range matches {
		if v := j.build(t, m.parent); v != nil {
			apply(m.Node, v)
		}
	}
}

// create adds a null for a path that matches nothing: a member of each object that
// the rest of the path matches, or an element just past the end of each array.
func (j *Job) create(d *Doc, p Path) (created []Match) {
	last := len(p.steps) - 1
	if j.err != nil || p.steps[last].descend || len(p.steps[last].picks) != 1 {
		j.Fail(p.Missing())
		return nil
	}
	child := p.steps[last].picks[0]
	for _, parent := range distinct(j.find(d, p.steps[:last])) {
		var n *Node
		switch {
		case child.named && parent.typ == Object:
			n = j.add(parent.body, child.name)
			j.stored += int64(len(child.name))
			if len(created) > 0 {
				j.copy(int64(len(child.name)))
			}
		case child.named || parent.typ != Array:
			continue
		case child.index == parent.Len():
			n = new(Node)
			j.splice(parent.body, child.index, child.index, n)
		default:
			j.Fail(errIndex)
		}
		if j.err != nil {
			return nil
		}
		created = append(created, Match{Node: n})
	}
	if created == nil {
		j.Fail(p.Missing())
	}
	return created
}

// merge uses up the patch, whose parts it moves into n.
func (j *Job) merge(n, patch *Node) {
	if patch.typ != Object {
		j.assign(n, patch.value)
		return
	}
	if n.typ != Object {
		j.assign(n, newContainer(Object))
	}
	for name, v := range patch.Children() {
		switch m := n.member(name); {
		case v.typ == Null && m != nil:
			j.drop(n.body, m)
		case m != nil:
			j.merge(&m.node, v)
		case v.typ != Null:
			j.merge(j.add(n.body, name), v)
		}
	}
}

// Delete removes the matches of a path that is not the root. It returns their
// number, less those that lie inside another.
func (j *Job) Delete(d *Doc, p Path) int {
	matches := outermost(j.FindOnce(d, p))
	indexes := map[*body][]int{}
	for _, m := range matches {
		if m.place.named {
			j.drop(m.parent, m.parent.members.find(m.place.name))
		} else {
			indexes[m.parent] = append(indexes[m.parent], fromEnd(m.place.index, len(m.parent.elements)))
		}
	}
	for array, doomed := range indexes {
		j.sift(array, doomed)
	}
	return len(matches)
}

// sift removes the elements at the given indexes, in one pass.
func (j *Job) sift(array *body, doomed []int) {
	slices.Sort(doomed)
	var kept []*Node
	for i := 1; i < len(doomed); i++ {
		kept = append(kept, array.elements[doomed[i-1]+1:doomed[i]]...)
	}
	j.splice(array, doomed[0], doomed[len(doomed)-1]+1, kept...)
}

// outermost drops the matches that lie inside another.
func outermost(matches []Match) []Match {
	if len(matches) < 2 {
		return matches
	}
	containers := map[*body]bool{}
	for _, m := range matches {
		if m.body != nil {
			containers[m.body] = true
		}
	}
	return slices.DeleteFunc(matches, func(m Match) bool {
		b := m.parent
		for b != nil && !containers[b] {
			b = b.parent
		}
		return b != nil
	})
}

// Clear empties the containers and zeroes the numbers that a path matches. It
// returns how many changed, less those that lie inside another.
func (j *Job) Clear(d *Doc, p Path) (cleared int) {
	for _, m := range outermost(j.FindOnce(d, p)) {
		switch {
		case m.typ.Numeric() && m.bits != 0:
			j.assign(m.Node, newInteger(0))
		case (m.typ == Array || m.typ == Object) && m.Len() > 0:
			j.assign(m.Node, newContainer(m.typ))
		default:
			continue
		}
		cleared++
	}
	return cleared
}

// Toggle negates a Boolean.
func (j *Job) Toggle(n *Node) { j.assign(n, newBoolean(!n.Bool())) }

// Append adds the String suffix, which was parsed from t, to the String n.
func (j *Job) Append(n, suffix *Node, t *Text) {
	if j.store(t, suffix.weight()); j.err != nil || suffix.text == "" {
		return
	}
	grown := new(body)
	if n.body != nil {
		grown.buffer = append(n.body.buffer, suffix.text...) //nolint:gocritic // the old body stays whole, for Undo
	} else {
		grown.buffer = append([]byte(n.text), suffix.text...)
	}
	j.assign(n, value{typ: String, text: dense.View(grown.buffer), body: grown})
}

// Insert puts values into an array, before an index that may be its length.
func (j *Job) Insert(array *Node, index int, texts []*Text) {
	if index = fromEnd(index, array.Len()); index < 0 || index > array.Len() {
		j.Fail(errIndex)
	}
	nodes := make([]*Node, len(texts))
	for i, t := range texts {
		nodes[i] = j.build(t, array.body)
	}
	if j.err == nil {
		j.splice(array.body, index, index, nodes...)
	}
}

// Pop removes and returns the element nearest to an index, or nil from an empty array.
func (j *Job) Pop(array *Node, index int) *Node {
	n := array.Len()
	if n == 0 {
		return nil
	}
	index = min(max(fromEnd(index, n), 0), n-1)
	popped := array.body.elements[index]
	j.splice(array.body, index, index+1)
	return popped
}

// Trim keeps the elements of an array from one index up to another.
func (j *Job) Trim(array *Node, from, to int) {
	j.splice(array.body, to, array.Len())
	j.splice(array.body, 0, from)
}

// All changes come down to the four below, each of which records its inverse.

func (j *Job) assign(n *Node, v value) {
	old := n.assign(v)
	j.undo = append(j.undo, func() { n.assign(old) })
}

func (j *Job) splice(array *body, from, to int, nodes ...*Node) {
	if from == to && len(nodes) == 0 {
		return
	}
	old, end := slices.Clone(array.elements[from:to]), from+len(nodes)
	array.splice(from, to, nodes...)
	j.undo = append(j.undo, func() { array.splice(from, end, old...) })
}

// add gives an object a last member, which is null.
func (j *Job) add(object *body, name string) *Node {
	m := &member{name: name, prev: object.members.last}
	object.add(m)
	j.undo = append(j.undo, func() { object.drop(m) })
	return &m.node
}

func (j *Job) drop(object *body, m *member) {
	object.drop(m)
	j.undo = append(j.undo, func() { object.add(m) })
}
