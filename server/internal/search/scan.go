package search

import (
	"slices"
	"strings"

	"github.com/fakestash/fakestash/internal/upstash"
	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server/internal/db"
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/stream"
)

// scan queues the documents that exist, but for those that pass reports. It queues
// none if they are more than the plan allows. tx holds the global lock.
func (ix *Index) scan(tx *db.Tx, keys *store.Keyspace, plan *limits.Plan, pass func(key string) bool) error {
	var found []update
	var entries []stream.ID
	add := func(key string, values []value) error {
		if len(values) > 0 {
			found = append(found, update{key: key, values: values})
		}
		return upstash.CheckDocuments(plan, int64(len(found)))
	}
	for _, name := range ix.sources(keys) {
		if ix.kind != store.Stream && pass(name) {
			continue
		}
		v, err := tx.Look(name)
		if err != nil {
			return err
		}
		s, isStream := v.(*stream.Stream)
		if !isStream {
			if err := add(name, ix.snapshot(v)); err != nil {
				return err
			}
			continue
		}
		for id, fields := range s.Range(stream.After(stream.ID{})).All {
			entries = append(entries, id)
			key := idText(id)
			if pass(key) {
				continue
			}
			if err := add(key, ix.snapshotEntry(fields)); err != nil {
				return err
			}
		}
	}

	ix.mu.Lock()
	defer ix.mu.Unlock()
	ix.entries = entries
	for _, u := range found {
		ix.enqueue(u.key, u.values, tx.Now())
	}
	return nil
}

// sources returns the keys that feed the index, in order.
func (ix *Index) sources(keys *store.Keyspace) (names []string) {
	for name, entry := range keys.All() {
		if entry.Kind == ix.kind && ix.covers(name) {
			names = append(names, strings.Clone(name))
		}
	}
	slices.Sort(names)
	return names
}
