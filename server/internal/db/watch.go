package db

import (
	"sync"
	"sync/atomic"

	"github.com/fakestash/fakestash/store"
)

// interest counts, by a key's hash, those who care about it. A writer of any other
// key reads one word of it, and skips the mutex behind.
type interest [256]atomic.Int32

func (in *interest) of(hash uint64) *atomic.Int32 { return &in[hash%uint64(len(in))] }

func (in *interest) add(key string, by int32) { in.of(store.HashName(key)).Add(by) }

func (in *interest) may(h *store.Handle) bool { return in.of(h.Hash()).Load() > 0 }

// Watch learns whether any of some keys has changed. The zero Watch has none.
type Watch struct {
	keys    []string
	touched atomic.Bool // set by other clients
}

// Keys returns the watched keys.
func (w *Watch) Keys() []string { return w.keys }

// Touched reports whether a watched key has changed.
func (w *Watch) Touched() bool { return w.touched.Load() }

// watches maps each watched key to its watchers.
type watches struct {
	interest interest

	mu    sync.Mutex // guards byKey
	byKey map[string]map[*Watch]bool
}

// Watch adds a key, which the caller has locked, to w.
func (db *DB) Watch(w *Watch, key string) {
	all := &db.watches
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byKey == nil {
		all.byKey = map[string]map[*Watch]bool{}
	}
	if all.byKey[key] == nil {
		all.byKey[key] = map[*Watch]bool{}
		all.interest.add(key, 1)
	}
	if !all.byKey[key][w] {
		all.byKey[key][w], w.keys = true, append(w.keys, key)
	}
}

// Unwatch makes w as new.
func (db *DB) Unwatch(w *Watch) {
	if len(w.keys) == 0 {
		return
	}
	all := &db.watches
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, key := range w.keys {
		delete(all.byKey[key], w)
		if len(all.byKey[key]) == 0 {
			delete(all.byKey, key)
			all.interest.add(key, -1)
		}
	}
	w.keys = nil
	w.touched.Store(false)
}

func (all *watches) touch(h *store.Handle) {
	if !all.interest.may(h) {
		return
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	for w := range all.byKey[string(h.Name)] {
		w.touched.Store(true)
	}
}

func (all *watches) touchIf(changed func(key string) bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for key, watchers := range all.byKey {
		if changed(key) {
			for w := range watchers {
				w.touched.Store(true)
			}
		}
	}
}
