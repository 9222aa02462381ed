package jsondoc

import (
	"errors"
	"slices"

	"github.com/fakestash/fakestash/internal/regex"
	"github.com/fakestash/fakestash/store/codec"
)

// A Job has these allowances, and more in proportion to its documents. So the
// work that grows with a document is always done, and that which multiplies it is refused.
const (
	baseSteps   = 4 << 20   // a step is about one visit to a value
	baseMatches = 1 << 20   // values that a path may match more than once
	baseCopies  = 128 << 20 // memory for storing one argument at many matches

	bytesPerStep = 4

	// maxShare bounds the steps that documents add beyond what a few passes over
	// them take, so that a runaway is soon refused in a big document too.
	maxShare = 24 << 20

	// maxChanges bounds the places that a job changes. A place counts once more for
	// each placeBytes of its location, in which a level counts as levelBytes more.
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

	first    *Doc          // the first document that has added to the allowances
	others   map[*Doc]bool // and the others
	admitted weight        // of those, and of the values that the job stores
	share    int64         // the steps that they add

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

func (j *Job) forget() { j.undo, j.pending, j.operands.Buf = nil, nil, nil }

// Visit pays for the caller's own look at a value with the given text, and
// reports whether the job may go on.
func (j *Job) Visit(text string) bool { return j.spend(3 + len(text)/bytesPerStep) }

// admit adds a document's share to the allowances, once.
func (j *Job) admit(d *Doc) {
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
	j.share = min(32*values+8*bytes, maxShare+4*values+bytes/2)
}

// Steps returns the work done so far. A step is about one visit to a value.
func (j *Job) Steps() int { return int(j.steps) }

func (j *Job) left() int64 { return max(baseSteps+j.share-j.steps, 0) }

func (j *Job) spend(steps int) bool {
	j.steps += int64(steps)
	if j.steps > baseSteps+j.share {
		j.Fail(errTooCostly)
	}
	return j.err == nil
}

// cost is the bytes that a change at the location counts as.
func (at location) cost() int { return len(at) + levelBytes*at.depth() }

// reach pays for a change at a location with the given cost. A job pays for its
// changes before it makes any, so that it is refused with little to undo.
func (j *Job) reach(cost int) {
	j.changes += int64(1 + cost/placeBytes)
	if j.changes > maxChanges {
		j.Fail(errTooManyChanges)
	}
}

// build parses a value that is to be stored inside so many containers, and will be so
// many more times after that. It reports whether the job may go on.
func (j *Job) build(t *Text, depth, again int) (value, bool) {
	if j.err != nil {
		return value{}, false
	}
	v, err := t.parse(MaxDepth - depth)
	j.Fail(err)
	j.store(t, v.weight(), again)
	return v, j.err == nil
}

// store pays for one more use of t, and fails early if the uses to come would be too many.
func (j *Job) store(t *Text, w weight, again int) {
	j.stored += w.bytes
	cost := max(w.cost(), 4*int64(len(t.data))) // the text can be far longer than its value, and it is parsed again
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
