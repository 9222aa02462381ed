package codec

// Recorder takes the edits of one value, for a data directory's log.
type Recorder interface {
	// Edit starts an edit, and returns where to write it.
	Edit() *Writer
}

// Edits is embedded by a value that changes in place. The value describes each
// change as a step, which its Replay method applies to an equal value.
//
// A step is an outcome, such as "this member is gone". It is stored, so its number
// and meaning never change, and applying it consults no clock, random source or
// tunable constant. The zero Edits records nothing, and a clone starts with that.
type Edits struct{ to Recorder }

// Record sends the steps that follow to a recorder, or with nil to no one.
func (e *Edits) Record(to Recorder) { e.to = to }

// Step starts a step, and returns where to write its operands. It returns nil if no one records.
func (e *Edits) Step(step uint64) *Writer {
	if e.to == nil {
		return nil
	}
	w := e.to.Edit()
	w.Uint(step)
	return w
}

// Recording reports whether anyone takes the steps.
func (e *Edits) Recording() bool { return e.to != nil }
