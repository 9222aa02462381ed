package search

import (
	"slices"
	"strings"

	"github.com/fakestash/fakestash/server/internal/db"
	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/stream"
)

// Locks implements [db.Follower]. A write locks each index that covers its key, and
// the use of an alias locks its target.
func (c *Catalog) Locks(scope store.Scope, keys []store.Key) []store.Key {
	l, named := c.list(), keys
	for _, ix := range l.indexes {
		feeds := func(key store.Key) bool { return scope.Alone(key.Access) && ix.covers(dense.View(key.Name)) }
		if slices.ContainsFunc(named, feeds) {
			keys = append(keys, store.Key{Name: ix.key, Access: store.Drop})
		}
	}
	for _, key := range named {
		if target, ok := l.aliases[string(key.Name)]; ok {
			keys = append(keys, store.Key{Name: []byte(target), Access: store.Peek})
		}
	}
	return keys
}

// Changed implements [db.Follower].
func (c *Catalog) Changed(tx *db.Tx, change db.Change) {
	switch change.Op {
	case db.TTLChanged:
		return
	case db.Flushed:
		c.change(func(l *listing) { *l = listing{} })
		tx.Save(AliasSetting, c.Aliases)
		return
	}
	name := dense.View(change.Key.Name)
	for _, ix := range c.list().indexes {
		switch {
		case ix.Name == name:
			c.change(func(l *listing) {
				l.indexes = slices.DeleteFunc(l.indexes, func(other *Index) bool { return other == ix })
			})
		case ix.covers(name):
			ix.follow(change, tx.Now(), c.Plan().IndexLag.Milliseconds())
		}
	}
}

// covers reports whether a key of the right kind with this name feeds the index.
func (ix *Index) covers(key string) bool {
	if ix.kind == store.Stream {
		return key == ix.Schema.Prefixes[0]
	}
	return slices.ContainsFunc(ix.Schema.Prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// follow queues a change. It also applies a few updates that are due, so that the
// queue of an index that no one queries stays short.
func (ix *Index) follow(change db.Change, now, lag int64) {
	const few = 2
	var v store.Value
	if change.Op == db.Written {
		v = change.Key.Value
	}
	ix.mu.Lock()
	defer ix.mu.Unlock()
	if ix.kind != store.Stream {
		ix.enqueue(dense.View(change.Key.Name), ix.snapshot(v), now)
	} else {
		s, _ := v.(*stream.Stream)
		replaced := change.Event != event.Silent && change.Event.Class != event.XAdd.Class
		ix.followStream(s, replaced, now)
	}
	ix.applyDue(now, lag, few)
}

// scan queues the keys that exist, unless it is only to find where a stream stands.
// tx holds the global lock.
func (ix *Index) scan(tx *db.Tx, keys *store.Keyspace, queue bool) error {
	if !queue && ix.kind != store.Stream {
		return nil
	}
	var names []string
	for name, entry := range keys.All() {
		if entry.Kind == ix.kind && ix.covers(name) {
			names = append(names, strings.Clone(name))
		}
	}
	slices.Sort(names)
	for _, name := range names {
		v, err := tx.Look(name)
		if err != nil {
			return err
		}
		ix.take(name, v, queue, tx.Now())
	}
	return nil
}

func (ix *Index) take(name string, v store.Value, queue bool, now int64) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	if s, ok := v.(*stream.Stream); ok {
		ix.entries = nil
		ix.addEntries(s, queue, now)
	} else {
		ix.enqueue(name, ix.snapshot(v), now)
	}
}
