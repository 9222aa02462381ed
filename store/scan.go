package store

import (
	"iter"
	"math"
	"math/rand/v2"

	"github.com/fakestash/fakestash/store/dense"
)

// A cursor is a shard and a position in it. Its top bit is set because Upstash's
// cursors use all 64 bits, which breaks clients that keep one in a float or an int64.
const (
	cursorMark = 1 << 63
	shardShift = 32
	scanBatch  = 64 // entries copied in one hold of a shard's mutex
)

// Scan visits the unexpired keys from a cursor on, and returns 0 at the end.
// When visit returns false, Scan returns a cursor that starts at that same key.
// Cursor 0 starts a scan. A key that exists all along is visited at least once.
//
// It takes no key locks, so visit must not look inside a Value.
func (k *Keyspace) Scan(cursor uint64, now int64, visit func(name string, e *Entry) bool) uint64 {
	var batch []dense.Item[Entry]
	pos := cursor & (1<<shardShift - 1)
	for i := cursor &^ cursorMark >> shardShift; i < shardCount; {
		s := &k.shards[i]
		s.mu.Lock()
		page, next := s.entries.Page(pos, scanBatch)
		batch = append(batch[:0], page...)
		s.mu.Unlock()
		for j := len(batch) - 1; j >= 0; j-- {
			if item := &batch[j]; !item.Value.Expired(now) && !visit(item.Key, &item.Value) {
				return cursorMark | i<<shardShift | (next + uint64(j) + 1)
			}
		}
		if pos = next; pos == 0 {
			i++
		}
	}
	return 0
}

// All visits every key, expired ones too, as Scan does. It repeats none unless
// keys are removed meanwhile.
func (k *Keyspace) All() iter.Seq2[string, *Entry] {
	return func(yield func(string, *Entry) bool) { k.Scan(0, math.MinInt64, yield) }
}

// Random returns a random unexpired key.
func (k *Keyspace) Random(now int64, rng *rand.Rand) (name string, ok bool) {
	n := rng.Int64N(max(k.keys.Load(), 1))
	var cursor uint64
	for i := range k.shards {
		s := &k.shards[i]
		s.mu.Lock()
		size := int64(s.entries.Len())
		s.mu.Unlock()
		if n < size {
			cursor = uint64(i)<<shardShift | uint64(n+1)
			break
		}
		n -= size
	}
	take := func(key string, _ *Entry) bool {
		name, ok = key, true
		return false
	}
	if k.Scan(cursor, now, take); !ok {
		k.Scan(0, now, take)
	}
	return name, ok
}
