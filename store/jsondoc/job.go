package jsondoc

import (
	"errors"
	"slices"
)

// A Job has these allowances, and more in proportion to its documents. So the
// work that grows with a document is always done, and that which multiplies it is refused.
const (
	baseSteps   = 4 << 20   // a step is about one visit to a value
	baseMatches = 1 << 20   // values that a path may match more than once
	baseCopies  = 128 << 20 // memory for storing one argument at many matches

	bytesPerStep = 4
)

var (
	errTooCostly = errors.New("ERR this JSON command needs more work than fakestash allows for the size of the document; " +
		"use a narrower path")
	errTooManyCopies = errors.New("ERR this JSON command would store more copies of its value than fakestash allows; " +
		"use a narrower path")
)

// Job is one command's work on one or more documents. It bounds that work, keeps
// the first error, and can take back every change. The zero Job is ready.
type Job struct {
	err  error
	undo []func()

	docs          map[*Doc]bool // those that have added to the allowances
	steps, copies int64         // used, less what the documents have added
	stored        int64

	root       *Node   // of the document that is being searched
	found      []Match // a stack: a filter puts its operands on top
	maxMatches int
	patterns   map[string]pattern
	unusual    int64 // steps of patterns beyond usualPatternSize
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
	j.undo = nil
}

// Visit pays for the caller's own look at a value with the given text, and
// reports whether the job may go on.
func (j *Job) Visit(text string) bool { return j.spend(1 + len(text)/bytesPerStep) }

// admit adds a document's share to the allowances, once.
func (j *Job) admit(d *Doc) {
	if j.docs == nil {
		j.docs = map[*Doc]bool{}
	}
	if !j.docs[d] {
		j.docs[d] = true
		j.allow(d.root.weight())
	}
}

func (j *Job) allow(w weight) {
	j.steps -= 16*w.values + 4*w.bytes
	j.copies -= 2 * w.memory()
}

func (j *Job) left() int64 { return max(baseSteps-j.steps, 0) }

func (j *Job) spend(steps int) bool {
	if j.steps += int64(steps); j.steps > baseSteps {
		j.Fail(errTooCostly)
	}
	return j.err == nil
}

// build parses a value that is to be stored inside the given container. It
// returns nil if the job has failed.
func (j *Job) build(t *Text, inside *body) *Node {
	if j.err != nil {
		return nil
	}
	n, err := t.parse(MaxDepth - inside.depth())
	if err != nil {
		j.Fail(err)
		return nil
	}
	j.store(t, n.weight())
	return n
}

// store pays for one more use of t.
func (j *Job) store(t *Text, w weight) {
	j.stored += w.bytes
	if t.used {
		// The text can be far longer than its value, and it is parsed again.
		j.copy(max(w.memory(), 4*int64(len(t.data))))
	} else {
		j.allow(w)
	}
	t.used = true
}

func (j *Job) copy(memory int64) {
	if j.copies += memory; j.copies > baseCopies {
		j.Fail(errTooManyCopies)
	}
}
