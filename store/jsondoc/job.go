package jsondoc

import (
	"errors"
	"slices"

	"github.com/fakestash/fakestash/internal/regex"
	"github.com/fakestash/fakestash/store/codec"
)

// These are the base limits of a Job, which grow with the size of its documents. Work in
// proportion to a document is thus always allowed, while a path that visits or copies it many
// times over is refused.
const (
	baseSteps   = 4 << 20   // a step is about one visit to a value
	baseMatches = 1 << 20   // values that a path may match more than once
	baseCopies  = 128 << 20 // memory for storing one argument at many matches

	bytesPerStep = 4

	// maxExtraSteps caps the steps that big documents add, apart from those for a few passes over
	// them, so that a runaway path is soon refused in a big document too.
	maxExtraSteps = 24 << 20

	// maxChanges bounds the number of values that a job changes. A deep value costs more to change, so
	// it counts once more for each placeBytes of its location, with levelBytes added for each level.
	maxChanges = 1 << 20
	placeBytes = 128
	levelBytes = 16
)

var (
	errTooCostly = errors.New("ERR this JSON command needs more work than fakestash allows for the size of the document; " +
		"use a narrower path")
	errTooManyChanges = errors.New("ERR this JSON command would change more values than fakestash allows; " +
		"use a narrower path")
	errTooManyCopies = errors.New("ERR this JSON command would store more copies of its value than fakestash allows; " +
		"use a narrower path")
)

// Job is one command's work on one or more documents. It bounds that work, keeps
// the first error, and ends with Commit or Undo. The zero Job is ready.
type Job struct {
	err      error
	undo     []func()
	pending  []pending
	operands codec.Writer // of the pending steps

	first      *Doc          // the first document that has added to the allowances
	others     map[*Doc]bool // and the others
	admitted   weight        // of those, and of the values that the job stores
	extraSteps int64         // the steps that they add

	steps, copies, changes int64 // used
	stored                 int64

	doc      *Doc   // that is being searched
	found    []Node // a stack: a filter puts its operands on top
	locating bool   // a match gets its location
	trail    []byte // the location that the search has reached
	patterns map[string]*regex.Pattern

	shortTrail [48]byte // saves the usual trail an allocation
}

// Fail records err, if it is the first.
func (j *Job) Fail(err error) {
	if j.err == nil {
		j.err = err
	}
}

// Err returns the first error. After one, results mean nothing, and the caller must Undo.
func (j *Job) Err() error { return j.err }

// Changed reports whether the job has changed a document.
func (j *Job) Changed() bool { return len(j.undo) > 0 }

// Stored returns the bytes of the values that the job has put into documents.
func (j *Job) Stored() int64 { return j.stored }

// Undo takes back all the job's changes.
func (j *Job) Undo() {
	for _, undo := range slices.Backward(j.undo) {
		undo()
	}
	j.forget()
}

func (j *Job) forget() {
	j.undo = nil
	j.pending = nil
	j.operands.Buf = nil
}

// Visit pays for the caller's own look at a value with the given text, and
// reports whether the job may go on.
func (j *Job) Visit(text string) bool { return j.spend(3 + len(text)/bytesPerStep) }

// allowDoc raises the job's limits by the size of a document, the first time that the job uses it.
func (j *Job) allowDoc(d *Doc) {
	switch {
	case d == j.first || j.others[d]:
		return
	case j.first == nil:
		j.first = d
	case j.others == nil:
		j.others = map[*Doc]bool{d: true}
	default:
		j.others[d] = true
	}
	j.allow(d.weight())
}

func (j *Job) allow(w weight) {
	j.admitted = j.admitted.plus(w)
	values, bytes := j.admitted.values, j.admitted.bytes
	j.extraSteps = min(32*values+8*bytes, maxExtraSteps+4*values+bytes/2)
}

// Steps returns the work done so far. A step is about one visit to a value.
func (j *Job) Steps() int { return int(j.steps) }

func (j *Job) left() int64 { return max(baseSteps+j.extraSteps-j.steps, 0) }

func (j *Job) spend(steps int) bool {
	j.steps += int64(steps)
	if j.steps > baseSteps+j.extraSteps {
		j.Fail(errTooCostly)
	}
	return j.err == nil
}

// cost is the bytes that a change at the location counts as.
func (at location) cost() int { return len(at) + levelBytes*at.depth() }

// countChange counts a change at a location with the given cost. A job counts its changes before
// it makes any, so that a refusal leaves little to undo.
func (j *Job) countChange(cost int) {
	j.changes += int64(1 + cost/placeBytes)
	if j.changes > maxChanges {
		j.Fail(errTooManyChanges)
	}
}

// build parses a value to be stored at the given depth, and reports whether the job may go on.
// again is the number of further copies that the caller will store.
func (j *Job) build(t *Text, depth, again int) (value, bool) {
	if j.err != nil {
		return value{}, false
	}
	v, err := t.parse(MaxDepth - depth)
	j.Fail(err)
	j.countStored(t, v.weight(), again)
	return v, j.err == nil
}

// countStored counts one more stored copy of t. It fails at once if the further copies, whose
// number is again, would pass the limit.
func (j *Job) countStored(t *Text, w weight, again int) {
	j.stored += w.bytes
	// Each copy parses the text again, and the text can be far longer than its value.
	cost := max(w.cost(), 4*int64(len(t.data)))
	if t.used {
		j.copies += cost
	} else {
		j.allow(w)
	}
	t.used = true
	if j.copies+int64(again)*cost > baseCopies+min(2*j.admitted.cost(), baseCopies) {
		j.Fail(errTooManyCopies)
	}
}

// cost is what a copy counts as, in bytes. It covers the work of building one.
func (w weight) cost() int64 { return w.bytes + 64*w.values }
