package list

import (
	"slices"
	"sync/atomic"
)

// chunkSlots is the most slots in a chunk: 32 KB, which the allocator does not round up.
const chunkSlots = 2048

// ring is a list's slots, whose number is zero or a power of two. They lie in
// chunks, which a list and its clone share until one of them writes.
type ring struct {
	chunks []chunk
	slots  int
}

type chunk struct {
	slots  []string
	shared atomic.Bool // atomic because several readers may clone the list at once
}

func newRing(slots int) ring {
	r := ring{make([]chunk, (slots+chunkSlots-1)/chunkSlots), slots}
	for i := range r.chunks {
		r.chunks[i].slots = make([]string, min(slots, chunkSlots))
	}
	return r
}

func (r *ring) clone() ring {
	clone := ring{make([]chunk, len(r.chunks)), r.slots}
	for i := range r.chunks {
		clone.chunks[i].slots = r.chunks[i].slots
		clone.chunks[i].shared.Store(true)
		r.chunks[i].shared.Store(true)
	}
	return clone
}

// around returns the chunk that holds a slot, and the slot's position in it.
func (r *ring) around(slot int) (slots []string, pos int) {
	return r.chunks[uint(slot)/chunkSlots].slots, int(uint(slot) % chunkSlots)
}

func (r *ring) at(slot int) string {
	slots, pos := r.around(slot)
	return slots[pos]
}

// writable returns a slot that no other list has.
func (r *ring) writable(slot int) *string {
	c := &r.chunks[uint(slot)/chunkSlots]
	if c.shared.Load() {
		c.slots = slices.Clone(c.slots)
		c.shared.Store(false)
	}
	return &c.slots[uint(slot)%chunkSlots]
}
