package array

import "github.com/fakestash/fakestash/store/codec"

// The steps, with their operands. They are stored, so they never change.
const (
	stepSet    = 1 // index, value: the slot, filled or not, has that value
	stepRemove = 2 // low, high: the slots from one to the other, of which some were filled, are empty
	stepSeek   = 3 // next: the cursor is there
	stepUnwind = 4 // last, n: only the n values down from last, and on from the highest, remain, at n-1 down to 0
)

func (a *Array) recordPair(step, first, second uint64) {
	w := a.Step(step)
	w.Uint(first)
	w.Uint(second)
}

// Replay reads one step and applies it. It fails r if the step is malformed or
// does not fit the array.
func (a *Array) Replay(r *codec.Reader) {
	step, index := r.Uint(), r.Uint()
	switch step {
	case stepSet:
		value := r.String()
		if !r.Failed() && index <= MaxIndex {
			a.Set(index, value)
			return
		}
	case stepRemove:
		high := r.Uint()
		if !r.Failed() && index <= high && high <= MaxIndex && a.Remove(index, high) > 0 {
			return
		}
	case stepSeek:
		if !r.Failed() {
			a.Seek(index)
			return
		}
	case stepUnwind:
		n := r.Uint()
		if !r.Failed() && index < a.Span() && a.Run(index, n) == n {
			a.Unwind(index, n)
			return
		}
	}
	r.Fail()
}
