package vector

import "github.com/fakestash/fakestash/store/codec"

// The steps, with their operands. They are stored, so they never change.
const (
	stepPut    = 1 // id, little-endian 32-bit floats: the id, new or not, has that vector
	stepRemove = 2 // id: it was in the index, and is gone
)

// Replay reads one step and applies it. It fails r if the step is malformed or
// does not fit the index.
func (x *Index) Replay(r *codec.Reader) {
	switch r.Uint() {
	case stepPut:
		id, v := x.readPoint(r)
		if !r.Failed() {
			x.Put(id, v)
			return
		}
	case stepRemove:
		id := r.String()
		if !r.Failed() && x.Remove(id) {
			return
		}
	}
	r.Fail()
}
