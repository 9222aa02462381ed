package jsondoc

import (
	"strings"
	"unicode/utf8"

	"github.com/fakestash/fakestash/store/codec"
)

// The steps. They are stored, so their numbers and meanings never change. The first
// operand of each is a [location] that exists, as a string. A value is its text, as Encode writes it.
const (
	stepAssign = 1 // location, value: the value takes the place of what is there
	stepAdd    = 2 // location of an object, name, value: it gets a last member, whose name is new
	stepDrop   = 3 // location of an object, name: that member is gone
	stepSplice = 4 // location of an array, from, to, count, values: they take the place of the elements from one index up to the other
	stepExtend = 5 // location of a string, suffix: the suffix follows its text
)

// Replay reads one step and applies it. If the step is malformed or does not suit
// the document, it fails r and changes nothing.
func (d *Doc) Replay(r *codec.Reader) {
	number := r.Uint()
	at := location(r.String())
	target, ok := d.get(at)
	if r.Failed() || !ok || !d.replay(r, number, at, target) {
		r.Fail()
	}
}

func (d *Doc) replay(r *codec.Reader, number uint64, at location, target value) bool {
	levels := MaxDepth - at.depth()
	switch {
	case number == stepAssign:
		v := decode(r, levels)
		if r.Failed() {
			return false
		}
		d.assign(at, v)
	case number == stepAdd && target.typ == Object:
		name := r.String()
		v := decode(r, levels-1)
		_, taken := target.seek(pick{named: true, name: name})
		if taken || r.Failed() || !utf8.ValidString(name) {
			return false
		}
		d.splice(at, target.length(), target.length(), newChild(Object, name, v))
	case number == stepDrop:
		s, ok := target.seek(pick{named: true, name: r.String()})
		if !ok || r.Failed() {
			return false
		}
		d.splice(at, s.position(), s.position()+1)
	case number == stepSplice && target.typ == Array:
		from, to := r.Uint(), r.Uint()
		var added []chunk
		for n := r.Count(); n > 0 && !r.Failed(); n-- {
			added = append(added, newChild(Array, "", decode(r, levels-1)))
		}
		if r.Failed() || from > to || to > uint64(target.length()) {
			return false
		}
		d.splice(at, int(from), int(to), added...)
	case number == stepExtend && target.typ == String:
		suffix := r.String()
		if r.Failed() || !utf8.ValidString(suffix) {
			return false
		}
		d.assign(at, target.extend(suffix))
	default:
		return false
	}
	return true
}

// pending is a step that waits for its job to commit.
type pending struct {
	doc    *Doc
	number uint64
	start  int // of its operands, in the job's buffer
}

// record starts a step, and returns where to write its other operands. It returns nil if no one records.
func (j *Job) record(n *Node, number uint64) *codec.Writer {
	if !n.doc.Recording() {
		return nil
	}
	j.pending = append(j.pending, pending{n.doc, number, len(j.operands.Buf)})
	j.operands.String(string(n.at))
	return &j.operands
}

// Commit keeps the job's changes, and hands their steps to the documents' recorders.
func (j *Job) Commit() {
	for i, step := range j.pending {
		end := len(j.operands.Buf)
		if i+1 < len(j.pending) {
			end = j.pending[i+1].start
		}
		if w := step.doc.Step(step.number); w != nil {
			w.Buf = append(w.Buf, j.operands.Buf[step.start:end]...)
		}
	}
	j.forget()
}

// All changes come down to the methods below. Each records its step and its inverse.

func (j *Job) assign(n *Node, v value) {
	if w := j.record(n, stepAssign); w != nil {
		v.encode(w)
	}
	j.replace(n, v)
}

func (j *Job) extend(n *Node, suffix string) {
	if w := j.record(n, stepExtend); w != nil {
		w.String(suffix)
	}
	j.replace(n, n.extend(suffix))
}

func (j *Job) add(object *Node, name string, v value) {
	if w := j.record(object, stepAdd); w != nil {
		w.String(name)
		v.encode(w)
	}
	end := object.length()
	j.exchange(object, end, end, newChild(Object, name, v))
}

func (j *Job) drop(object *Node, name string) {
	if w := j.record(object, stepDrop); w != nil {
		w.String(name)
	}
	s, _ := object.seek(pick{named: true, name: name})
	position := s.position()
	j.exchange(object, position, position+1)
}

func (j *Job) splice(array *Node, from, to int, values ...value) (removed []chunk) {
	if from == to && len(values) == 0 {
		return nil
	}
	if w := j.record(array, stepSplice); w != nil {
		w.Count(from)
		w.Count(to)
		w.Count(len(values))
		for _, v := range values {
			v.encode(w)
		}
	}
	added := make([]chunk, len(values))
	for i, v := range values {
		added[i] = newChild(Array, "", v)
	}
	return j.exchange(array, from, to, added...)
}

func (j *Job) replace(n *Node, v value) {
	doc, at := n.doc, n.at
	old := doc.assign(at, v).detach()
	n.value = v
	j.undo = append(j.undo, func() { doc.assign(at, old) })
}

func (j *Job) exchange(n *Node, from, to int, added ...chunk) []chunk {
	doc := n.doc
	at := n.at
	end := from + len(added)
	container, removed := doc.splice(at, from, to, added...)
	// Undo holds on to what is removed, and a copy keeps it from holding a whole chunk each time.
	if len(removed) == 1 {
		removed[0].packed = strings.Clone(removed[0].packed)
	}
	n.value = container
	j.undo = append(j.undo, func() { doc.splice(at, from, end, removed...) })
	return removed
}
