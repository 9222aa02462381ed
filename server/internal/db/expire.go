package db

// An expired key reads as missing at once. Whoever next locks it alone removes it,
// and the reaper sees to it that someone does.
//
// The reaper queues for its share of the global lock as a command does, so scripts
// cannot starve it. It never waits for a tag, which would hold up every other key's
// event: a helper waits for each tag that is busy.

import (
	"context"
	"slices"
	"sync"

	"github.com/fakestash/fakestash/internal/nudge"
	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store"
)

// reapBatch is how many keys the reaper locks at once.
const reapBatch = 256

type reaper struct {
	wake    chan struct{}
	stop    context.CancelFunc
	helpers sync.Map // the tags for which one waits
}

// expire leaves a handle that has just been found with nothing expired in it, or else
// with a value that is cold or locked shared.
func (tx *Tx) expire(h *store.Handle) {
	h.Seen = tx.version
	now := tx.Now()
	expired := h.Expired(now)
	if !expired && !h.Stale(now) {
		return
	}
	mayChange := tx.owner.Scope().Alone(h.Access) && tx.db.live.Load()
	switch {
	case !mayChange && expired:
		h.Entry = store.Entry{}
	case !mayChange:
	case h.TTLEnded(now):
		tx.remove(h, event.Expired)
		tx.db.Expired.Add(1)
	case expired: // with its last field
		tx.db.Hub.Notify(event.HExpired, h.Name)
		tx.remove(h, event.Del)
	case !h.Cold():
		tx.expireFields(h, h.StaleUpTo(now))
	}
}

// reap expires the keys that no command touches, when they are due.
func (db *DB) reap(ctx context.Context) {
	defer nudge.Send(db.reaper.wake) // it may have taken a signal that was meant for the next reaper
	var tx *Tx
	for ctx.Err() == nil {
		due, next := db.Keys.DueNext(db.Clock.Now())
		if len(due) > 0 && tx == nil {
			tx = db.NewTx("(expire)")
		}
		for _, name := range tx.expireIdle(due, true) {
			db.expireWhenFree(name)
		}
		db.Clock.Await(ctx, next, db.reaper.wake)
	}
}

// expireIdle expires the keys that no one is using, and returns the others.
func (tx *Tx) expireIdle(names []string, wait bool) (busy []string) {
	for batch := range slices.Chunk(names, reapBatch) {
		if tx.db.ctx.Err() != nil || !tx.Share(wait) {
			break
		}
		for _, name := range batch {
			if tx.TryKey(name) == nil {
				busy = append(busy, name)
			}
		}
		tx.End()
	}
	return busy
}

// expireWhenFree starts a helper for a key's tag, unless there is one. It takes the
// tag's lock in its turn, and expires all of the tag's keys that are due by then.
func (db *DB) expireWhenFree(name string) {
	key := store.Key{Name: []byte(name), Access: store.Drop}
	tag := string(store.Tag(key.Name))
	if _, taken := db.reaper.helpers.LoadOrStore(tag, true); taken {
		return
	}
	db.running.Go(func() {
		tx := db.NewTx("(expire)")
		_ = tx.Begin(store.ItsKeys, key) // which reloads nothing, and so cannot fail
		for _, other := range db.Keys.DueWithTag(tx.Now(), key.Name) {
			tx.TryKey(other)
		}
		tx.End()
		db.reaper.helpers.Delete(tag)
		nudge.Send(db.reaper.wake)
	})
}
