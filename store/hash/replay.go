package hash

import "github.com/fakestash/fakestash/store/codec"

// The steps, with their operands. They are stored, so they never change.
const (
	stepSet      = 1 // field, value: the field, new or not, has that value and no deadline
	stepUpdate   = 2 // field, value: as stepSet, but a deadline stays
	stepDelete   = 3 // field: it was in the hash, and is gone with its deadline
	stepDeadline = 4 // field, time: the existing field expires then, or with 0 never
)

// Replay reads one step and applies it. It fails r if the step is malformed or
// does not fit the hash.
func (h *Hash) Replay(r *codec.Reader) {
	step, field := r.Uint(), []byte(r.String())
	switch step {
	case stepSet:
		value := []byte(r.String())
		if !r.Failed() {
			h.Set(field, value)
			return
		}
	case stepUpdate:
		value := []byte(r.String())
		if !r.Failed() {
			h.Update(field, value)
			return
		}
	case stepDelete:
		if !r.Failed() && h.Delete(field) {
			return
		}
	case stepDeadline:
		at := r.Uint()
		if !r.Failed() && at <= MaxDeadline && h.Has(field) {
			h.SetDeadline(field, int64(at))
			return
		}
	}
	r.Fail()
}
