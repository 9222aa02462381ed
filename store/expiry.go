package store

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/tidwall/btree"
)

// expiry indexes the keys that have a deadline, earliest first.
type expiry struct {
	next atomic.Int64 // the earliest deadline, or 0

	mu       sync.Mutex // guards the rest; taken inside a shard's mutex
	tree     *btree.BTreeG[deadline]
	volatile int64   // keys with a TTL of their own
	sum      float64 // of their deadlines
}

type deadline struct {
	at   int64
	name string
}

func (a deadline) before(b deadline) bool { return a.at < b.at || a.at == b.at && a.name < b.name }

// move follows a change to an entry, and reports whether the earliest deadline moved up.
func (x *expiry) move(name string, before, after *Entry) (sooner bool) {
	from, to := before.due(), after.due()
	if from == to && before.ExpireAt() == after.ExpireAt() {
		return false
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.volatile += count(after.ExpireAt() != 0) - count(before.ExpireAt() != 0)
	x.sum += float64(after.ExpireAt() - before.ExpireAt())
	if x.tree == nil {
		x.tree = btree.NewBTreeGOptions(deadline.before, btree.Options{NoLocks: true})
	}
	if from != 0 {
		x.tree.Delete(deadline{from, name})
	}
	if to != 0 {
		x.tree.Load(deadline{to, name})
	}
	first, _ := x.tree.Min()
	previous := x.next.Swap(first.at)
	return earlier(previous, first.at) != previous
}

// NextDue returns when a key or element next expires, or 0.
func (k *Keyspace) NextDue() int64 { return k.expiry.next.Load() }

// Due returns up to limit keys that have expired or hold expired elements.
func (k *Keyspace) Due(now int64, limit int) (names []string) {
	if !passed(k.NextDue(), now) {
		return nil
	}
	k.expiry.mu.Lock()
	defer k.expiry.mu.Unlock()
	k.expiry.tree.Scan(func(d deadline) bool {
		if d.at > now || len(names) >= limit {
			return false
		}
		names = append(names, d.name)
		return true
	})
	return names
}

// Volatile returns the number of keys with a TTL, and their mean TTL in milliseconds.
func (k *Keyspace) Volatile(now int64) (keys, meanTTL int64) {
	x := &k.expiry
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.volatile == 0 {
		return 0, 0
	}
	return x.volatile, max(0, int64(x.sum/float64(x.volatile))-now)
}

// RandomVolatile returns a random key that has a deadline.
func (k *Keyspace) RandomVolatile(rng *rand.Rand) (name string, ok bool) {
	x := &k.expiry
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.volatile == 0 {
		return "", false
	}
	d, ok := x.tree.GetAt(rng.IntN(x.tree.Len()))
	return d.name, ok
}
