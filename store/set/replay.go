package set

import "github.com/fakestash/fakestash/store/codec"

// The steps, with their operands. They are stored, so they never change.
const (
	stepAdd    = 1 // member: it was not in the set, and now is
	stepRemove = 2 // member: it was in the set, and is gone
)

// Replay reads one step and applies it. It fails r if the step is malformed or
// does not fit the set.
func (s *Set) Replay(r *codec.Reader) {
	step, member := r.Uint(), r.String()
	applied := false
	switch {
	case r.Failed():
	case step == stepAdd:
		applied = s.Add(member)
	case step == stepRemove:
		applied = s.Remove(member)
	}
	if !applied {
		r.Fail()
	}
}
