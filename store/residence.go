package store

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fakestash/fakestash/store/dense"
)

// giants tracks the keys in memory that are each bigger than all the memory
// allowed. They are not charged against other keys.
type giants struct {
	limit atomic.Int64 // 0 for none; changes only with every shard's mutex held
	news  atomic.Bool  // a key has become a giant since Giants was last called

	mu    sync.Mutex // guards names; taken inside a shard's mutex
	names map[string]struct{}
}

func (g *giants) mark(name string, giant bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.names == nil {
		g.names = map[string]struct{}{}
	}
	if giant {
		g.names[name] = struct{}{}
		g.news.Store(true)
	} else {
		delete(g.names, name)
	}
}

// charge returns how much of the memory limit an entry uses.
func (k *Keyspace) charge(e *Entry) (memory int64, giant bool) {
	if e.Value == nil {
		return 0, false
	}
	if limit := k.giants.limit.Load(); limit > 0 && e.Memory() > limit {
		return 0, true
	}
	return e.Memory(), false
}

func (k *Keyspace) accountMemory(name string, before, after *Entry) {
	from, wasGiant := k.charge(before)
	to, isGiant := k.charge(after)
	add(&k.memory, to-from)
	if wasGiant != isGiant {
		k.giants.mark(name, isGiant)
	}
}

// SetMemoryLimit sets the size above which a key is a giant; 0 is none.
func (k *Keyspace) SetMemoryLimit(limit int64) {
	for i := range k.shards {
		k.shards[i].mu.Lock()
	}
	each := func(f func(*dense.Item[Entry])) {
		for i := range k.shards {
			items := k.shards[i].entries.Items()
			for j := range items {
				f(&items[j])
			}
		}
	}
	each(func(item *dense.Item[Entry]) { k.accountMemory(item.Key, &item.Value, &Entry{}) })
	k.giants.limit.Store(limit)
	each(func(item *dense.Item[Entry]) { k.accountMemory(item.Key, &Entry{}, &item.Value) })
	for i := range k.shards {
		k.shards[i].mu.Unlock()
	}
}

// MemoryLimit returns what SetMemoryLimit set.
func (k *Keyspace) MemoryLimit() int64 { return k.giants.limit.Load() }

// Memory returns the estimated memory of the values that count against the limit.
func (k *Keyspace) Memory() int64 { return k.memory.Load() }

// ColdKeys returns the number of keys whose value is only on disk.
func (k *Keyspace) ColdKeys() int64 { return k.coldKeys.Load() }

// NewGiants reports whether Giants would name a key that its last call did not.
func (k *Keyspace) NewGiants() bool { return k.giants.news.Load() }

// Giants returns the keys in memory that are bigger than the limit.
func (k *Keyspace) Giants() []string {
	k.giants.mu.Lock()
	defer k.giants.mu.Unlock()
	k.giants.news.Store(false)
	return slices.Sorted(maps.Keys(k.giants.names))
}

// UsedAt returns when the value was last read, written or loaded.
func (e *Entry) UsedAt() int64 { return e.usedAt }

// Resident is a key that counts against the memory limit.
type Resident struct {
	Name   string
	Memory int64
	turn   uint64
}

// Residents returns the keys that count against the limit, least recently used first.
// It writes over reuse.
func (k *Keyspace) Residents(reuse []Resident) []Resident {
	residents := slices.Grow(reuse[:0], int(max(0, k.keys.Load()-k.ColdKeys())))
	for name, e := range k.All() {
		if memory, _ := k.charge(e); memory > 0 {
			residents = append(residents, Resident{name, memory, e.turn})
		}
	}
	slices.SortFunc(residents, func(a, b Resident) int { return cmp.Compare(a.turn, b.turn) })
	return residents
}

// UnusedSince reports whether a key is as Residents found it.
func (k *Keyspace) UnusedSince(r Resident) bool {
	e := k.Peek([]byte(r.Name))
	memory, _ := k.charge(&e)
	return memory > 0 && e.turn == r.turn
}

// Detach makes a key cold. The caller holds the key's lock alone. If the disk
// has no current copy, the key takes the id fresh, and Detach returns the value
// for the caller to write under that id.
func (k *Keyspace) Detach(name string, fresh DiskID) (unsaved Value) {
	k.update(name, func(e *Entry) {
		if e.Value != nil && e.Disk == 0 {
			unsaved, e.Disk = e.Value, fresh
		}
		e.Value = nil
	})
	return unsaved
}

// Attach gives a cold key its value back, unless the key has since parted with
// id. It needs no key lock. If saved is false, the disk does not hold id, and
// the key parts with it, cold or not.
func (k *Keyspace) Attach(name string, id DiskID, v Value, saved bool, now int64) {
	k.update(name, func(e *Entry) {
		if e.Disk != id {
			return
		}
		if e.Cold() {
			e.Value = v
			k.use(e, now)
		}
		if !saved {
			e.Disk = 0
		}
	})
}
