package tiering

import (
	"sync"

	"github.com/fakestash/fakestash/store"
)

// Overflow sends new keys straight to disk once memory is full, which spares the janitor
// listing them and finding them again. A key cannot be read until its batch is full, so
// this is only for filling a database that no one uses yet. One goroutine uses it.
type Overflow struct {
	tier    *Tier
	full    bool // whole keys have had to leave, so no pages are left to go in their place
	batch   Batch
	writing sync.WaitGroup
}

// NewOverflow returns an Overflow, which the caller must Flush.
func (t *Tier) NewOverflow() *Overflow { return &Overflow{tier: t} }

// Offer takes the value of a key that has just been stored and is locked alone, unless it fits in memory.
func (o *Overflow) Offer(owner *store.Owner, h *store.Handle) {
	if o.full && !h.Long() && o.needed() {
		o.tier.Detach(&o.batch, owner, h)
	}
}

// needed reports whether memory is over its limit, and the disk can help.
func (o *Overflow) needed() bool {
	limit := o.tier.Keys.MemoryLimit()
	return limit > 0 && o.tier.Keys.MemoryOver(limit) && o.tier.Failure() == nil
}

// Relieve follows each key's transaction. No lock is held.
func (o *Overflow) Relieve() {
	switch {
	case o.batch.memory >= batchMemory:
		o.write()
	case !o.full && o.needed():
		o.tier.Balance()
		o.full = o.tier.Keys.ColdKeys() > 0
	}
}

// write saves the batch while the next one fills. If it fails, the values go back
// into memory, and the janitor tries again.
func (o *Overflow) write() {
	batch := o.batch
	o.batch = Batch{values: make([]detached, 0, len(batch.values))}
	o.writing.Wait()
	o.writing.Go(func() { _ = o.tier.Write(&batch) })
}

// Flush returns when all that was taken can be read.
func (o *Overflow) Flush() {
	o.write()
	o.writing.Wait()
}
