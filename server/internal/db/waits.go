package db

// This file is the one account of who waits for whom.

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fakestash/fakestash/store"
)

// LockKind is what commands hold or wait for.
type LockKind string

// The kinds of [Lock].
const (
	GlobalLock LockKind = "global"
	TagLock    LockKind = "tag"
	Reload     LockKind = "reload"
)

// Wait is what a transaction waits for.
type Wait struct {
	Kind   LockKind
	Name   []byte      // the tag, or the key of a reload
	Queued bool        // it will be a while: the transaction has stopped yielding, and parks
	Entry  store.Entry // of the key of a reload
}

// Lock is one thing that commands hold or wait for.
type Lock struct {
	Kind    LockKind
	Name    string
	Held    bool // a hold keeps this reload from finishing
	Holders []store.Party
	Waiters []store.Party // oldest first
}

// Locks is who holds, loads and waits for what at one moment. The global lock is first.
type Locks []Lock

// Locks returns the global lock, the tags' locks that are in use, and the reloads.
func (db *DB) Locks() Locks {
	global, tags := db.Keys.Locks()
	locks := Locks{{GlobalLock, "", false, global.Holders, global.Waiters}}
	for _, l := range tags {
		locks = append(locks, Lock{TagLock, l.Tag, false, l.Holders, l.Waiters})
	}
	for _, l := range db.Tier.Loads() {
		locks = append(locks, Lock{Reload, l.Key, l.Held, nil, l.Waiters})
	}
	return locks
}

// Contended leaves out the global lock unless someone holds it alone or waits for it.
func (locks Locks) Contended() Locks {
	if global := &locks[0]; len(global.Waiters) == 0 && (len(global.Holders) == 0 || !global.Holders[0].Exclusive) {
		return locks[1:]
	}
	return locks
}

// Find returns a lock, which is empty if it is not in use.
func (locks Locks) Find(kind LockKind, name string) *Lock {
	if i := slices.IndexFunc(locks, func(l Lock) bool { return l.Kind == kind && l.Name == name }); i >= 0 {
		return &locks[i]
	}
	return new(Lock)
}

// Ahead returns who keeps a client from the lock: a holder, or, if the client could share
// with the holders, the head of the queue. The client need not have joined the queue yet.
func (l *Lock) Ahead(client int64) (party store.Party) {
	isClient := func(p store.Party) bool { return p.Client == client }
	if len(l.Holders) == 0 || slices.ContainsFunc(l.Holders, isClient) {
		return party
	}
	i := slices.IndexFunc(l.Waiters, isClient)
	if l.Holders[0].Exclusive || len(l.Waiters) == 0 || i >= 0 && l.Waiters[i].Exclusive {
		return l.Holders[0]
	}
	return l.Waiters[0]
}

// heldUpBy counts the clients that wait for the reload of key, or for a lock that
// one of those holds, and so on.
func (locks Locks) heldUpBy(key string) int {
	stalled := map[int64]bool{}
	add := func(l *Lock) {
		for _, p := range l.Waiters {
			if p.Client != 0 {
				stalled[p.Client] = true
			}
		}
	}
	add(locks.Find(Reload, key))
	for known := 0; known < len(stalled); {
		known = len(stalled)
		for i := range locks {
			if slices.ContainsFunc(locks[i].Holders, func(p store.Party) bool { return stalled[p.Client] }) {
				add(&locks[i])
			}
		}
	}
	return len(stalled)
}

// AwaitWaiters returns once the reload of key holds up n commands or more.
func (db *DB) AwaitWaiters(ctx context.Context, key string, n int) error {
	for {
		queued := db.queued.Next()
		count := db.Locks().heldUpBy(key)
		if count >= n {
			return nil
		}
		select {
		case <-queued:
			continue
		case <-ctx.Done():
		case <-db.ctx.Done():
		}
		hint := ""
		if entry := db.Keys.Peek([]byte(key)); !entry.Cold() {
			hint = " (the key is not on disk: evict it first)"
		}
		return fmt.Errorf("%d of %d commands wait for %q%s: %w", count, n, key, hint, cmp.Or(ctx.Err(), ErrClosed))
	}
}
