package store

import (
	"iter"
	"math"

	"github.com/fakestash/fakestash/store/codec"
)

// BeginSnapshot makes every present key unclaimed, in O(1). Keys made later
// count as claimed. The caller holds the global lock, and every key of the
// previous snapshot has been claimed.
func (k *Keyspace) BeginSnapshot() { k.era.Store(!k.era.Load()) }

// Unclaimed visits the keys that the snapshot has yet to claim.
func (k *Keyspace) Unclaimed() iter.Seq[string] {
	return func(yield func(string) bool) {
		for name, e := range k.All() {
			if e.era != k.era.Load() && !yield(name) {
				return
			}
		}
	}
}

// Claim returns a key's entry to the first who asks during a snapshot, and the
// zero Entry to all others.
func (k *Keyspace) Claim(name string) (e Entry) {
	s := k.shard(name)
	s.mu.Lock()
	defer s.mu.Unlock()
	if item := s.entries.Find(name); item != nil && item.Value.era != k.era.Load() {
		item.Value.era = !item.Value.era
		e = item.Value
	}
	return e
}

// SetDisk names the copy on disk of a locked key's value, which stays in memory.
func (k *Keyspace) SetDisk(name string, id DiskID) { k.update(name, func(e *Entry) { e.Disk = id }) }

// Count returns the number of keys, expired ones too, in O(1).
func (k *Keyspace) Count() int64 { return k.keys.Load() }

// EncodeCold writes what stays in memory while the key is cold, but for Disk.
func (e *Entry) EncodeCold(w *codec.Writer) {
	t := e.deadlines()
	w.Uint(uint64(e.Kind))
	w.Uint(uint64(e.len))
	w.Int(e.Size)
	w.Int(t.key)
	w.Int(t.firstElement)
	w.Int(t.lastElement)
}

// DecodeCold reads what [Entry.EncodeCold] wrote, as a key whose value is the copy id.
func DecodeCold(r *codec.Reader, id DiskID) Entry {
	kind, elements, size := r.Uint(), r.Uint(), r.Int()
	if kind == uint64(None) || kind > uint64(JSON) || elements > math.MaxUint32 || size < 0 {
		r.Fail()
	}
	e := Entry{Kind: Kind(kind), len: uint32(elements), Size: size, Disk: id}
	e.setDeadlines(times{r.Int(), r.Int(), r.Int()})
	return e
}

// Restore adds a key that [DecodeCold] has read, before any snapshot is begun.
func (k *Keyspace) Restore(name string, cold Entry) { k.update(name, func(e *Entry) { *e = cold }) }

// Expect makes room for so many keys, which growing would copy over and over.
func (k *Keyspace) Expect(keys int) {
	share := keys / shardCount
	for i := range k.shards {
		s := &k.shards[i]
		s.mu.Lock()
		s.entries.Grow(share + share/32) // shards differ a little
		s.mu.Unlock()
	}
}
