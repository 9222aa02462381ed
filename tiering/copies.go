package tiering

// This file follows a value's copy on disk, from its write to its removal.

import (
	"fmt"
	"slices"
	"sync"

	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/tiering/fault"
)

// detached is a value that its key takes to be on disk, and that is not there yet.
type detached struct {
	key   string
	id    store.DiskID
	value store.Value
	data  []byte // the value encoded, if it stays in use meanwhile
}

// pendingWrite is a copy on its way to disk.
type pendingWrite struct {
	done chan struct{}
	// data is set if a checkpoint writes it. Loads must not wait for that, as the
	// checkpoint may be waiting for a lock that a loading script holds.
	data []byte
}

// write saves a batch with no lock held. If it cannot, the values go back into memory.
func (t *Tier) write(batch []detached) error {
	if len(batch) == 0 {
		return nil
	}
	err := fault.Contain(func() error { return t.save(batch) })
	if err != nil {
		err = fmt.Errorf("cannot move keys to disk, so they stay in memory: %w", err)
		for _, d := range batch {
			t.Keys.Attach(d.key, d.id, d.value, false, t.Clock.Now())
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.failure = err; err != nil {
		t.failures++
	}
	for _, d := range batch {
		t.endWrite(d.id)
	}
	if len(t.retired) > 0 {
		t.wake()
	}
	return err
}

// encodings holds the buffers in which batches are encoded.
var encodings = sync.Pool{New: func() any { return new([]byte) }}

func (t *Tier) save(batch []detached) error {
	size := 0
	for _, d := range batch {
		if d.data == nil {
			size += encodedSize(d.value.Size(), d.value.Len())
		}
	}
	buffer := encodings.Get().(*[]byte)
	defer encodings.Put(buffer)
	*buffer = slices.Grow((*buffer)[:0], size)
	records := make([]record, len(batch))
	for i, d := range batch {
		if start := len(*buffer); d.data == nil {
			*buffer = appendValue(*buffer, d.value)
			d.data = (*buffer)[start:]
		}
		records[i] = record{d.id, d.data}
	}
	return t.disk.write(records)
}

// beginWrite returns a new id, whose loads take data, or without any wait until endWrite.
func (t *Tier) beginWrite(data []byte) store.DiskID {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lastID++
	t.writes[t.lastID] = pendingWrite{make(chan struct{}), data}
	return t.lastID
}

// endWrite wakes those who wait for a write. t.mu is held.
func (t *Tier) endWrite(id store.DiskID) {
	close(t.writes[id].done)
	delete(t.writes, id)
}

// pending returns the write of a copy, or the zero pendingWrite if it has ended.
func (t *Tier) pending(id store.DiskID) pendingWrite {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.writes[id]
}

func (w pendingWrite) await() {
	if w.done != nil {
		<-w.done
	}
}

// retire ends the reload of a copy that no key needs, and schedules its removal.
func (t *Tier) retire(id store.DiskID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if l := t.loads[id]; l != nil {
		t.finish(l, nil)
	}
	if id <= t.horizon {
		t.kept = append(t.kept, id)
		return
	}
	t.retired = append(t.retired, id)
	t.wake()
}

// release lets the janitor remove the n copies that have been kept the longest.
func (t *Tier) release(n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.retired, t.kept = append(t.retired, t.kept[:n]...), slices.Clone(t.kept[n:])
	t.wake()
}

// adopt takes over the copies found on opening: the checkpoint's, and the others.
func (t *Tier) adopt(needed, orphans []store.DiskID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.horizon = slices.Max(append(needed, 0))
	t.lastID = slices.Max(append(orphans, t.horizon))
	t.retired = orphans
	t.wake()
}

// removeRetired deletes the copies that no key needs, but for those still being written.
func (t *Tier) removeRetired() {
	var ids []store.DiskID
	t.mu.Lock()
	t.retired = slices.DeleteFunc(t.retired, func(id store.DiskID) bool {
		_, writing := t.writes[id]
		if !writing {
			ids = append(ids, id)
		}
		return !writing
	})
	t.mu.Unlock()
	if len(ids) > 0 && fault.Contain(func() error { return t.disk.remove(t.ctx, ids) }) != nil {
		t.mu.Lock()
		t.retired = append(t.retired, ids...) // for the next round
		t.mu.Unlock()
	}
}
