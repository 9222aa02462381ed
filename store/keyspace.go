package store

import (
	"strings"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/fakestash/fakestash/store/dense"
)

const shardCount = 32

// KeepTTL is the expiry with which [Keyspace.Put] leaves the key's TTL as it is.
const KeepTTL = -1

// Keyspace maps names to entries. Its own mutexes guard only that map, for
// nanoseconds. A caller that reads a value holds the key's lock from [Locks],
// and one that changes a key holds it alone.
type Keyspace struct {
	// Retire is told of each copy on disk that no key needs any more, and Sooner
	// that the earliest deadline has moved up. Both are set before first use, and
	// neither may call back into the Keyspace.
	Retire func(DiskID)
	Sooner func()

	shards [shardCount]shard
	expiry expiry
	giants giants

	era      atomic.Bool // flips with each snapshot
	turn     atomic.Uint64
	keys     atomic.Int64
	coldKeys atomic.Int64
	dataSize atomic.Int64
	memory   atomic.Int64 // of values in memory, less the giants
}

type shard struct {
	mu      sync.Mutex // guards the rest
	entries dense.Table[Entry]
	blank   Entry // stands for a missing key in update, where a local would be allocated
}

// The hash is fixed, so that SCAN and RANDOMKEY repeat from run to run.
func (k *Keyspace) shard(name string) *shard { return &k.shards[xxh3.HashString(name)%shardCount] }

// Get returns a key's entry, or the zero Entry if it is missing or expired, and
// counts as a use of its value.
func (k *Keyspace) Get(key []byte, now int64) (e Entry) {
	name := dense.View(key)
	s := k.shard(name)
	s.mu.Lock()
	if item := s.entries.Find(name); item != nil && !item.Value.Expired(now) {
		k.use(&item.Value, now)
		e = item.Value
	}
	s.mu.Unlock()
	return e
}

// Peek returns a key's entry even if it has expired, and does not count as a use.
func (k *Keyspace) Peek(key []byte) (e Entry) {
	name := dense.View(key)
	s := k.shard(name)
	s.mu.Lock()
	if item := s.entries.Find(name); item != nil {
		e = item.Value
	}
	s.mu.Unlock()
	return e
}

// Put stores v, which may be the key's own value after a change, to expire at a
// time, never (0), or when it did before ([KeepTTL]). It reports whether the key is new.
func (k *Keyspace) Put(key []byte, v Value, expireAt, now int64) (created bool) {
	k.update(dense.View(key), func(e *Entry) {
		created = !e.Exists()
		if expireAt == KeepTTL {
			expireAt = e.ExpireAt()
		}
		e.hold(v, expireAt)
		k.use(e, now)
	})
	return created
}

// SetExpiry changes when an existing key expires; 0 is never.
func (k *Keyspace) SetExpiry(key []byte, expireAt int64) {
	k.update(dense.View(key), func(e *Entry) {
		t := e.deadlines()
		t.key = expireAt
		e.setDeadlines(t)
	})
}

// Delete removes a key, and reports whether it was there.
func (k *Keyspace) Delete(key []byte) (existed bool) {
	k.update(dense.View(key), func(e *Entry) {
		existed = e.Exists()
		*e = Entry{}
	})
	return existed
}

// Flush removes every key. The caller holds the global lock.
func (k *Keyspace) Flush() {
	for i := range k.shards {
		s := &k.shards[i]
		s.mu.Lock()
		for _, item := range s.entries.Items() {
			k.account(item.Key, &item.Value, &Entry{})
		}
		s.entries = dense.Table[Entry]{}
		s.mu.Unlock()
	}
}

// Len returns the number of keys that have not expired.
func (k *Keyspace) Len(now int64) int64 {
	n := k.keys.Load()
	for _, name := range k.Due(now, int(n)) {
		if e := k.Peek([]byte(name)); e.Expired(now) {
			n--
		}
	}
	return n
}

// DataSize returns the bare bytes of all names and values.
func (k *Keyspace) DataSize() int64 { return k.dataSize.Load() }

func (k *Keyspace) use(e *Entry, now int64) { e.usedAt, e.turn = now, k.turn.Add(1) }

// update is the one way in which an entry changes. A missing key is the zero
// Entry, both before change and after it.
func (k *Keyspace) update(name string, change func(*Entry)) {
	s := k.shard(name)
	s.mu.Lock()
	defer s.mu.Unlock()
	pos := s.entries.Position(name)
	if pos < 0 {
		if change(&s.blank); s.blank.Exists() {
			name, s.blank.era = strings.Clone(name), k.era.Load()
			s.entries.Append(name, s.blank)
			k.account(name, &Entry{}, &s.blank)
		}
		s.blank = Entry{}
		return
	}
	item := &s.entries.Items()[pos]
	before := item.Value
	change(&item.Value)
	if k.account(item.Key, &before, &item.Value); !item.Value.Exists() {
		s.entries.Remove(pos)
	}
}

// account keeps every total and index in step with a change to one entry.
func (k *Keyspace) account(name string, before, after *Entry) {
	keys := count(after.Exists()) - count(before.Exists())
	add(&k.keys, keys)
	add(&k.coldKeys, count(after.Cold())-count(before.Cold()))
	add(&k.dataSize, keys*int64(len(name))+after.Size-before.Size)
	k.accountMemory(name, before, after)
	if before.times != nil || after.times != nil {
		if k.expiry.move(name, before, after) && k.Sooner != nil {
			k.Sooner()
		}
	}
	if before.Disk != 0 && before.Disk != after.Disk && k.Retire != nil {
		k.Retire(before.Disk)
	}
}

// add spares the cache line when nothing changed, as for most writes.
func add(total *atomic.Int64, delta int64) {
	if delta != 0 {
		total.Add(delta)
	}
}

func count(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
