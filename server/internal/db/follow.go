package db

import (
	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store"
)

// Follower keeps something that is derived from the keys, as a search index is.
type Follower interface {
	// Locks appends the keys that a client must lock along with those that it names.
	Locks(scope store.Scope, keys []store.Key) []store.Key
	// Changed is told of each change as it is made, silent ones too. The server's
	// own work takes none of the follower's locks, so it guards its state itself.
	Changed(*Tx, Change)
}

// Follow sets the database's one follower, or with nil removes it.
// The follower calls it again whenever it wants other locks.
func (db *DB) Follow(f Follower) {
	if f == nil {
		db.follower.Store(nil)
	} else {
		db.follower.Store(&f)
	}
}

// Followed appends to keys those that the follower wants locked with them. They go to
// [Tx.Begin] together, so they are taken in the same order as any others.
func (db *DB) Followed(scope store.Scope, keys []store.Key) []store.Key {
	if f := db.follower.Load(); f != nil {
		return (*f).Locks(scope, keys)
	}
	return keys
}

// BeginFollowed is [Tx.Begin] with the follower's locks too. It starts
// again if those may have changed while it waited.
func (tx *Tx) BeginFollowed(scope store.Scope, keys []store.Key) error {
	for {
		asked := tx.db.follower.Load()
		err := tx.Begin(scope, tx.db.Followed(scope, keys)...)
		if err != nil || tx.db.follower.Load() == asked {
			return err
		}
		if err := tx.release(); err != nil {
			return err
		}
	}
}

func (tx *Tx) tellFollower(op Op, h *store.Handle, why event.Event) {
	if f := tx.db.follower.Load(); f != nil {
		(*f).Changed(tx, Change{Op: op, Key: h, Event: why})
	}
}

// Look returns the value of any key, or nil, to a transaction that holds the global lock.
// It is no use of the key: a cold one stays cold, and no stall or hold delays the read.
func (tx *Tx) Look(name string) (store.Value, error) {
	h := tx.Try(name, store.Peek)
	if !h.Cold() {
		return h.Value, nil
	}
	defer tx.db.Tier.Keep()()
	tx.db.Tier.AwaitWrite(h.Disk)
	h = tx.Try(name, store.Peek) // a write that failed has put the value back
	if !h.Cold() {
		return h.Value, nil
	}
	v, err := tx.db.Tier.ReadCopy(&h.Entry)
	if err == nil && h.Stale(tx.Now()) {
		v.(store.Expiring).Expire(h.StaleUpTo(tx.Now()))
	}
	return v, err
}
