package engine

import (
	"errors"
	"sync"
	"sync/atomic"
)

// Watch implements [command.Engine].
func (s *Session) Watch(keys [][]byte) error {
	if s.tx.open {
		return errors.New("ERR WATCH inside MULTI is not allowed")
	}
	for _, key := range keys {
		if name := string(key); s.e.watches.add(name, &s.tx.touched) {
			s.tx.watched = append(s.tx.watched, name)
		}
	}
	return nil
}

// Unwatch implements [command.Engine].
func (s *Session) Unwatch() {
	for _, key := range s.tx.watched {
		s.e.watches.remove(key, &s.tx.touched)
	}
	s.tx.watched = nil
	s.tx.touched.Store(false)
}

// watches maps each watched key to the flags that a change to it sets.
type watches struct {
	count atomic.Int64 // of keys, so that writers skip the mutex when there are none

	mu    sync.Mutex // guards flags
	flags map[string]map[*atomic.Bool]bool
}

func (w *watches) add(key string, flag *atomic.Bool) (added bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.flags == nil {
		w.flags = map[string]map[*atomic.Bool]bool{}
	}
	if w.flags[key] == nil {
		w.flags[key] = map[*atomic.Bool]bool{}
		w.count.Add(1)
	}
	added, w.flags[key][flag] = !w.flags[key][flag], true
	return added
}

func (w *watches) remove(key string, flag *atomic.Bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if delete(w.flags[key], flag); len(w.flags[key]) == 0 {
		delete(w.flags, key)
		w.count.Add(-1)
	}
}

func (w *watches) touch(key []byte) {
	if w.count.Load() == 0 {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for flag := range w.flags[string(key)] {
		flag.Store(true)
	}
}

func (w *watches) touchIf(changed func(key string) bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for key, flags := range w.flags {
		if changed(key) {
			for flag := range flags {
				flag.Store(true)
			}
		}
	}
}
