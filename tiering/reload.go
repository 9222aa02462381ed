package tiering

// A reload holds no lock, and neither, as a rule, do those who wait for it.
//
// The obvious way is to load under the key's lock. But the holder of any key
// lock also shares the global lock, so the first script or flush to arrive would
// queue behind the reload, and everyone else behind that. Instead a command that
// finds its key cold pins it, unlocks, waits here, and starts again.
//
// Invariants:
//
//   - There is at most one load for each copy on disk, and all waiters share it.
//   - A load installs its value only if the key still refers to that copy. Deleting
//     or overwriting the key retires the copy, which ends the load at once.
//   - Installing needs no key lock, since no one can be using a value that is not
//     there. So a script may wait for a load with its locks held.
//   - A failed read is an error for the waiters, and the key stays cold.

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/page"
	"github.com/fakestash/fakestash/tiering/fault"
)

// shortestStall is the least modelled delay worth a timer, which would overshoot it.
const shortestStall = 200 * time.Microsecond

type load struct {
	key     string
	id      page.ID
	ctx     context.Context // ends with the load
	cancel  context.CancelFunc
	waiters []store.Party // guarded by Tier.mu, as err is
	err     error
}

// Load waits for the reload of a cold key, and starts it if no one has. The key
// may be cold again, or gone, by the time Load returns.
func (t *Tier) Load(key string, waiter store.Party) error {
	e := t.Keys.Peek([]byte(key))
	if !e.Cold() {
		return nil
	}
	t.mu.Lock()
	l := t.loads[e.Disk]
	if l == nil {
		l = &load{key: key, id: e.Disk}
		l.ctx, l.cancel = context.WithCancel(t.ctx)
		t.loads[l.id] = l
		t.workers.Go(func() {
			err := t.reload(l)
			t.mu.Lock()
			defer t.mu.Unlock()
			t.finish(l, err)
		})
	}
	l.waiters = append(l.waiters, waiter)
	t.mu.Unlock()
	t.Queued()

	<-l.ctx.Done()
	t.mu.Lock()
	defer t.mu.Unlock()
	return cmp.Or(context.Cause(t.ctx), l.err)
}

// finish wakes the waiters of a load. Only its first call counts. t.mu is held.
func (t *Tier) finish(l *load, err error) {
	if t.loads[l.id] == l {
		delete(t.loads, l.id)
		l.err = err
		l.cancel()
	}
}

func (t *Tier) reload(l *load) error {
	began := time.Now()
	t.AwaitWrite(l.id)
	e := t.Keys.Peek([]byte(l.key))
	if !e.Cold() || e.Disk != l.id {
		return nil // it changed before the load was listed, where retire would have found it
	}
	v, err := t.decode(&e)
	if err != nil {
		return page.ReadError{Cause: err}
	}
	if stall := t.ReloadTime(&e) - time.Since(began); stall >= shortestStall {
		if err := Sleep(l.ctx, stall); err != nil {
			return err
		}
	}
	for h := t.firstHold(l.key); h != nil; h = t.firstHold(l.key) {
		select {
		case <-h.released:
		case <-l.ctx.Done():
			return l.ctx.Err()
		}
	}
	t.Keys.Attach(t.user(), l.key, l.id, v, true)
	return nil
}

func (t *Tier) decode(e *store.Entry) (v store.Value, err error) {
	data, err := t.Read(e.Disk, store.EncodedSize(e.Size, e.Len()))
	if err != nil {
		return nil, err
	}
	err = fault.Contain(func() (err error) {
		v, err = store.Decode(data)
		return err
	})
	return v, err
}

// user returns an owner that holds nothing, and whose use of a key counts as the latest.
func (t *Tier) user() *store.Owner {
	o := store.NewOwner(0)
	o.SetTime(t.Clock.Now(), time.Now().UnixNano())
	return &o
}

// LoadState is one reload in progress.
type LoadState struct {
	Key     string
	Held    bool
	Waiters []store.Party // the first one started it
}

// Loads returns the reloads in progress, by key.
func (t *Tier) Loads() []LoadState {
	t.mu.Lock()
	defer t.mu.Unlock()
	var states []LoadState
	for _, l := range t.loads {
		states = append(states, LoadState{l.key, len(t.holds[l.key]) > 0, slices.Clone(l.waiters)})
	}
	slices.SortFunc(states, func(a, b LoadState) int { return cmp.Compare(a.Key, b.Key) })
	return states
}
