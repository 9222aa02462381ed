package zset

import (
	"math"

	"github.com/fakestash/fakestash/store/codec"
)

// The steps, with their operands. They are stored, so they never change.
const (
	stepPut         = 1 // member, score: the member, new or not, has that score
	stepRemove      = 2 // member: it was in the set, and is gone
	stepRemoveRange = 3 // from, to: the ranks in [from, to), by score and then name, are gone
)

// Replay reads one step and applies it. It fails r if the step is malformed or
// does not fit the set.
func (s *Set) Replay(r *codec.Reader) {
	switch r.Uint() {
	case stepPut:
		member, score := r.String(), r.Float()
		if !r.Failed() && !math.IsNaN(score) {
			s.Put(member, score)
			return
		}
	case stepRemove:
		member := r.String()
		if !r.Failed() && s.Remove(member) {
			return
		}
	case stepRemoveRange:
		from, to := r.Uint(), r.Uint()
		if from < to && to <= uint64(s.Len()) {
			s.RemoveRange(int(from), int(to))
			return
		}
	}
	r.Fail()
}
