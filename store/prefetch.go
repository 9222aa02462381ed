package store

// In a large keyspace most of a command's time is spent waiting for memory: for the key's
// bucket, then its node, its body and its value. The misses of one key follow each other,
// but those of different keys can overlap. So a pipeline's keys are visited ahead of
// their commands, one level of all of them at a time.

import "github.com/fakestash/fakestash/store/dense"

const (
	prefetchBatch = 32
	// So few keys stay in the processor's cache.
	cachedKeys = 2 << 10
)

// prefetcher is a Value that can bring more of itself into the cache.
type prefetcher interface {
	// Prefetch reads what the next command is likely to, and returns any byte of it.
	Prefetch() byte
}

// Large reports whether there are enough keys for [Keyspace.Prefetch] to pay.
func (k *Keyspace) Large() bool { return k.Count() > cachedKeys }

// Prefetch brings keys into the processor's cache, for an owner that holds no lock.
// It has no other effect, and skips whatever it would have to wait for.
func (k *Keyspace) Prefetch(o *Owner, keys []Key) {
	if !k.TryGlobal(o, ItsKeys) {
		return
	}
	defer k.Release(o)
	for len(keys) > 0 {
		n := min(len(keys), prefetchBatch)
		o.fetched += k.prefetch(keys[:n])
		keys = keys[n:]
	}
}

type fetch struct {
	name    string
	hash    uint64
	shard   *shard
	node    *node
	unlocks bool // it is the first in its shard
}

// prefetch holds the shards' mutexes throughout, since taking one waits for every read before it.
// It returns a sum of what it read, so that the compiler keeps the reads.
func (k *Keyspace) prefetch(keys []Key) (sum byte) {
	var batch [prefetchBatch]fetch
	var entered [shardCount]bool
	fetches := batch[:0]
	for _, key := range keys {
		hash, tagHash := hashes(key.Name)
		i := tagHash % shardCount
		s, first := &k.shards[i], !entered[i]
		entered[i] = entered[i] || s.mu.TryLock()
		if entered[i] {
			fetches = append(fetches, fetch{name: dense.View(key.Name), hash: hash, shard: s, unlocks: first})
		}
	}
	for i := range fetches {
		fetches[i].node = fetches[i].shard.warm.first(fetches[i].hash)
	}
	for i := range fetches {
		sum += fetches[i].node.prefetch()
	}
	for i := range fetches {
		if f := &fetches[i]; f.node != nil && f.node.name != f.name {
			f.node = f.node.next
			sum += f.node.prefetch()
		}
	}
	for i := range fetches {
		if n := fetches[i].node; n != nil && n.body != nil {
			sum += byte(n.body.len)
		}
	}
	for i := range fetches {
		// With no lock in use in its shard, no command is changing the value.
		if f := &fetches[i]; f.shard.locks.idle() {
			if v, ok := f.node.value().(prefetcher); ok {
				sum += v.Prefetch()
			}
		}
	}
	for i := range fetches {
		if fetches[i].unlocks {
			fetches[i].shard.mu.Unlock()
		}
	}
	return sum
}

// prefetch reads both ends of a node's name, which may lie in two lines of the cache.
func (n *node) prefetch() byte {
	if n == nil || n.name == "" {
		return 0
	}
	return n.short + n.name[len(n.name)-1]
}
