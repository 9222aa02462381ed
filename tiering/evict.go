package tiering

import (
	"errors"
	"slices"
	"time"

	"github.com/fakestash/fakestash/store"
)

const (
	giantIdle = 1000 // milliseconds that a key bigger than memory stays after its last use

	// Each write to disk has a fixed cost, so a round of eviction frees a sixteenth
	// more than it must where small keys allow, and the next comes that much later.
	slackShare = 16
	// Writers wait for the janitor once memory is an eighth over the limit.
	overrunShare = 8

	batchMemory = 2 << 20 // of the values in one write to disk

	busyRetry    = 5 * time.Millisecond // when keys that must go are locked or pinned
	failureRetry = time.Second          // when the disk refused them
)

// ErrNoKey is the error of evicting a key that does not exist.
var ErrNoKey = errors.New("no such key")

// Evict moves a key's value to disk, waiting for its lock if it must. A key that
// a waiting command has pinned stays, as if that command had reloaded it at once.
func (t *Tier) Evict(key string) error {
	o := evictor(new(store.Owner), key)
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
	owner  store.Owner
	batch  []detached
	memory int64 // of batch
	busy   bool  // a key could not leave
	err    error
}

// shrink evicts the least recently used keys until the rest fit in limit.
//
// Listing them takes a walk over all keys, cold ones too, so one list serves many
// rounds. Those on it that no one has used since are still the oldest.
func (r *round) shrink(limit int64) {
	excess, done := r.evictOldest(r.Keys.Memory()-limit, limit)
	if !done {
		r.oldest = r.Keys.Residents(r.oldest)
		r.evictOldest(excess, limit)
	}
}

// evictOldest returns the excess that is left, and false if the list ran out first.
func (r *round) evictOldest(excess, limit int64) (_ int64, done bool) {
	var busy []store.Resident
	next := 0
	for ; next < len(r.oldest); next++ {
		key := r.oldest[next]
		if !r.Keys.UnusedSince(key) {
			continue
		}
		if done = excess <= 0 && excess-key.Memory < -limit/slackShare || r.err != nil || r.ctx.Err() != nil; done {
			break
		}
		if r.evict(key.Name, key.Memory) {
			excess -= key.Memory
		} else {
			busy = append(busy, key)
		}
	}
	r.oldest = slices.Replace(r.oldest, 0, next, busy...)
	return excess, done
}

// evict moves a key out if no one is using it, and reports whether it did.
func (r *round) evict(key string, memory int64) (evicted bool) {
	if o := evictor(&r.owner, key); r.Locks.TryAcquire(o) {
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
	clear(r.batch)
	r.batch, r.memory = r.batch[:0], 0
}

// evictor readies o to lock a key alone.
func evictor(o *store.Owner, key string) *store.Owner {
	o.Command = "(evict)"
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
	if v := t.Keys.Detach(key, id); v != nil {
		return append(batch, detached{key: key, id: id, value: v}), true
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.endWrite(id)
	return batch, true
}
