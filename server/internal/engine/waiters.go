package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fakestash/fakestash/store"
)

// AwaitWaiters returns once the reload of key holds up n commands or more.
func (e *Engine) AwaitWaiters(ctx context.Context, key string, n int) error {
	for {
		queued := e.queued.next()
		count := e.heldUpBy(key)
		if count >= n {
			return nil
		}
		select {
		case <-queued:
			continue
		case <-ctx.Done():
		case <-e.ctx.Done():
		}
		hint := ""
		if entry := e.Keys.Peek([]byte(key)); !entry.Cold() {
			hint = " (the key is not on disk: evict it first)"
		}
		return fmt.Errorf("%d of %d commands wait for %q%s: %w", count, n, key, hint, cmp.Or(ctx.Err(), ErrClosed))
	}
}

// heldUpBy counts the commands that wait for the reload of key, or for a lock
// that one of those holds, and so on.
func (e *Engine) heldUpBy(key string) int {
	stalled := map[int64]bool{}
	add := func(parties []store.Party) {
		for _, p := range parties {
			if p.Client != 0 { // not the evictor
				stalled[p.Client] = true
			}
		}
	}
	for _, load := range e.Tier.Loads() {
		if load.Key == key {
			add(load.Waiters)
		}
	}
	locks := e.Locks.Snapshot()
	for known := 0; known < len(stalled); {
		known = len(stalled)
		for _, lock := range locks {
			if slices.ContainsFunc(lock.Holders, func(p store.Party) bool { return stalled[p.Client] }) {
				add(lock.Waiters)
			}
		}
	}
	return len(stalled)
}
