package tiering

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fakestash/fakestash/store"
)

const (
	giantIdle = 1000 // milliseconds that a key bigger than memory stays after its last use

	// A round of eviction sorts all keys in memory, so it frees a sixteenth more
	// than it must where small keys allow, and the next round comes that much later.
	slackShare = 16
	// Writers wait for the janitor once memory is a quarter over the limit.
	overrunShare = 4

	batchMemory = 4 << 20 // of the values in one write to disk

	busyRetry    = 5 * time.Millisecond // when keys that must go are locked or pinned
	failureRetry = time.Second          // when the disk refused them
)

// ErrNoKey is the error of evicting a key that does not exist.
var ErrNoKey = errors.New("no such key")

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

// Evict moves a key's value to disk, waiting for its lock if it must. A key that
// a waiting command has pinned stays, as if that command had reloaded it at once.
func (t *Tier) Evict(key string) error {
	o := evictor(key)
	t.Locks.Acquire(o)
	e := t.Keys.Peek([]byte(key))
	if !e.Exists() || e.Expired(t.Clock.Now()) {
		t.Locks.Release(o)
		return ErrNoKey
	}
	batch, _ := t.detach(nil, key)
	t.Locks.Release(o)
	t.pending(e.Disk).await()
	return t.write(batch)
}

// Relieve is called by a command that holds no lock, after it may have added to
// memory. It wakes the janitor if there is work, and waits for one round if
// memory is far over the limit, so that fast writers cannot outrun the disk.
func (t *Tier) Relieve() {
	limit := t.Keys.MemoryLimit()
	excess := t.Keys.Memory() - limit
	if limit == 0 || excess <= 0 && !t.Keys.NewGiants() {
		return
	}
	t.mu.Lock()
	wait := excess > limit/overrunShare && t.failure == nil
	if wait && t.swept == nil {
		t.swept = make(chan struct{})
	}
	swept := t.swept
	t.mu.Unlock()
	t.wake()
	if wait {
		select {
		case <-swept:
		case <-t.ctx.Done():
		}
	}
}

func (t *Tier) janitor() {
	for next := int64(0); ; {
		t.Clock.Await(t.ctx, next, t.kick)
		if t.ctx.Err() != nil {
			return
		}
		var retry time.Duration
		next, retry = t.balance()
		t.mu.Lock()
		if t.swept != nil {
			close(t.swept)
			t.swept = nil
		}
		t.mu.Unlock()
		t.removeRetired()
		if retry > 0 && Sleep(t.ctx, retry) == nil {
			t.wake()
		}
	}
}

// Balance evicts what is due to leave memory now, where no one is using it, and
// leaves the rest to the janitor.
func (t *Tier) Balance() {
	t.balance()
	t.wake()
}

// balance returns when a giant next goes idle, or 0, and how soon to try again
// for keys that should have left and could not, or 0.
func (t *Tier) balance() (next int64, retry time.Duration) {
	t.sweeper <- struct{}{}
	defer func() { <-t.sweeper }()
	r := round{Tier: t}
	now := t.Clock.Now()
	for _, key := range t.Keys.Giants() {
		e := t.Keys.Peek([]byte(key))
		if idleAt := e.UsedAt() + giantIdle; idleAt <= now {
			r.evict(key, e.Memory())
		} else if next == 0 || idleAt < next {
			next = idleAt
		}
	}
	if limit := t.Keys.MemoryLimit(); limit > 0 && t.Keys.Memory() > limit {
		r.shrink(limit)
	}
	switch r.flush(); {
	case r.err != nil:
		return next, failureRetry
	case r.busy:
		return next, busyRetry
	}
	return next, 0
}

// round is one pass of eviction.
type round struct {
	*Tier
	batch  []detached
	memory int64 // of batch
	busy   bool  // a key could not leave
	err    error
}

// shrink evicts the least recently used keys until the rest fit in limit.
func (r *round) shrink(limit int64) {
	residents := r.Keys.Residents()
	excess := -limit
	for _, key := range residents {
		excess += key.Memory
	}
	for _, key := range residents {
		if excess <= 0 && excess-key.Memory < -limit/slackShare || r.err != nil || r.ctx.Err() != nil {
			break
		}
		if r.evict(key.Name, key.Memory) {
			excess -= key.Memory
		}
	}
}

// evict moves a key out if no one is using it, and reports whether it did.
func (r *round) evict(key string, memory int64) (evicted bool) {
	if o := evictor(key); r.Locks.TryAcquire(o) {
		r.batch, evicted = r.detach(r.batch, key)
		r.Locks.Release(o)
	}
	if !evicted {
		r.busy = true
	} else if r.memory += memory; r.memory >= batchMemory {
		r.flush()
	}
	return evicted
}

func (r *round) flush() {
	r.err = errors.Join(r.err, r.write(r.batch))
	r.batch, r.memory = nil, 0
}

func evictor(key string) *store.Owner {
	o := &store.Owner{Command: "(evict)"}
	o.Want(false)
	o.WantKey([]byte(key), true)
	return o
}

// detach makes a locked key cold unless it is pinned, and appends its value to
// batch unless the disk has it already.
func (t *Tier) detach(batch []detached, key string) (_ []detached, cold bool) {
	t.mu.Lock()
	pinned := t.pins[key] > 0
	t.mu.Unlock()
	if pinned {
		return batch, false
	}
	id := t.beginWrite(nil)
	v := t.Keys.Detach(key, id)
	if v == nil {
		t.endWrite(id)
		return batch, true
	}
	return append(batch, detached{key: key, id: id, value: v}), true
}

// write saves a batch with no lock held. If it cannot, the values go back into memory.
func (t *Tier) write(batch []detached) error {
	if len(batch) == 0 {
		return nil
	}
	records := make([]record, len(batch))
	for i, d := range batch {
		if records[i] = (record{d.id, d.data}); d.data == nil {
			records[i].data = Encode(d.value)
		}
	}
	err := t.disk.write(records)
	if err != nil {
		err = fmt.Errorf("cannot move keys to disk, so they stay in memory: %w", err)
		for _, d := range batch {
			t.Keys.Attach(d.key, d.id, d.value, false, t.Clock.Now())
		}
	}
	t.mu.Lock()
	if t.failure = err; err != nil {
		t.failures++ // before the writes end, for a checkpoint that awaits them
	}
	t.mu.Unlock()
	for _, d := range batch {
		t.endWrite(d.id)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.retired) > 0 {
		t.wake()
	}
	return err
}

// beginWrite returns a new id, whose loads take data, or without any wait until endWrite.
func (t *Tier) beginWrite(data []byte) store.DiskID {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lastID++
	t.writes[t.lastID] = pendingWrite{make(chan struct{}), data}
	return t.lastID
}

func (t *Tier) endWrite(id store.DiskID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	close(t.writes[id].done)
	delete(t.writes, id)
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
	if len(ids) > 0 && t.disk.remove(t.ctx, ids) != nil {
		t.mu.Lock()
		t.retired = append(t.retired, ids...) // for the next round
		t.mu.Unlock()
	}
}
