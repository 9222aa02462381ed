package server

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/store"
)

// Gauge is a figure beside its limit in the plan.
type Gauge struct {
	Used  int64 `json:"used"`
	Limit int64 `json:"limit"` // 0 if there is none
}

// Footprint is how much room the data takes.
type Footprint struct {
	Keys     int64 `json:"keys"`
	ColdKeys int64 `json:"coldKeys"` // those whose value is only on disk
	// Memory is an estimate, in bytes. It leaves out keys that are too big for
	// memory, which stay there only while in use.
	Memory Gauge `json:"memory"`
	Data   Gauge `json:"data"` // bytes in all names and values
}

// Footprint returns the size of the data against the plan, without walking the keys.
func (s *Server) Footprint() Footprint {
	keys, plan := s.service.Keys, s.service.Plan()
	return Footprint{
		Keys: keys.Len(s.db.Clock.Now()), ColdKeys: keys.ColdKeys(),
		Memory: Gauge{keys.Memory(), plan.Memory}, Data: Gauge{keys.DataSize(), plan.DataSize},
	}
}

// KeyInfo is one key's size, and its distance to each limit. The gauges are in bytes.
type KeyInfo struct {
	Key      string `json:"key"`
	Type     string `json:"type"`     // as TYPE gives it
	Elements int    `json:"elements"` // 1 for a string
	Cold     bool   `json:"cold"`     // its value is only on disk

	Size Gauge `json:"size"` // against the record size, which does not bind a stream's entries
	// FullRead estimates the reply to reading all of it, with scores and ids, against the request size.
	FullRead Gauge `json:"fullRead"`
	// Memory estimates what it takes when loaded. Over the limit, it cannot stay in memory.
	Memory Gauge `json:"memory"`
}

// BiggestKeys returns the n keys that take the most memory when loaded, biggest
// first. It walks the metadata of every key, but waits for no lock, reloads
// nothing, and does not count as a use.
func (s *Server) BiggestKeys(n int) []KeyInfo {
	const yieldEvery = 1024 // keys, so that on a busy core no client waits for the walk
	top, plan := []KeyInfo{}, s.service.Plan()
	if n <= 0 {
		return top
	}
	var seen int
	var least int64 // that a key must take to have a chance
	s.service.Keys.Scan(0, s.db.Clock.Now(), func(name string, e *store.Entry) bool {
		if seen++; seen%yieldEvery == 0 {
			runtime.Gosched()
		}
		if e.Memory() <= least {
			return true
		}
		if top = append(top, keyInfo(name, e, plan)); len(top)/2 > n {
			if top = biggest(top, n); len(top) == n {
				least = top[n-1].Memory.Used
			}
		}
		return true
	})
	return s.measureFullReads(biggest(top, n))
}

// biggest keeps the first n.
func biggest(keys []KeyInfo, n int) []KeyInfo {
	slices.SortFunc(keys, func(a, b KeyInfo) int { return cmp.Compare(a.Key, b.Key) })
	slices.SortStableFunc(keys, func(a, b KeyInfo) int { return cmp.Compare(b.Memory.Used, a.Memory.Used) })
	return keys[:min(n, len(keys))]
}

func keyInfo(name string, e *store.Entry, plan *limits.Plan) KeyInfo {
	size := Gauge{e.Size, plan.RecordSize}
	if e.Kind.Paged() {
		size.Limit = 0
	}
	return KeyInfo{
		Key: name, Type: e.Kind.String(), Elements: e.Len(), Cold: e.Cold(),
		Size: size, FullRead: Gauge{e.FullRead(), plan.RequestSize}, Memory: Gauge{e.Memory(), plan.Memory},
	}
}
