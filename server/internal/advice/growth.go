package advice

import (
	"iter"
	"sync/atomic"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server/internal/db"
	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/dense"
)

// longList is the length from which a list or stream is followed.
const longList = 1000

// growth follows long lists and streams, to find those that only grow. A trim or
// a TTL may come at any time, so they are judged when a report is asked for.
//
// Well-behaved workloads reach this table too, so it has no mutex. A key's hash picks a bucket. If
// that bucket is full of keys that still exist, the key is not followed.
type growth struct {
	table atomic.Pointer[[2048]bucket] // nil until some list is long
}

type bucket [8]atomic.Pointer[series]

// series is what is known of the growth of one key.
type series struct {
	hash uint64
	keys span
	kind store.Kind

	peak    atomic.Int64 // the most that it reached by additions while it was long
	grewAt  atomic.Int64 // the latest mark when it reached that peak
	first   atomic.Pointer[firstAddition]
	trimmed atomic.Bool
	drained atomic.Bool // a client has popped from it or deleted it
	expires atomic.Bool
	gone    atomic.Bool // the key was removed, so another may take its slot
}

// firstAddition is the one that took a series past the length from which it is followed.
type firstAddition struct {
	Cause
	recordSize int64
}

func (s *series) bounded() bool { return s.trimmed.Load() || s.drained.Load() || s.expires.Load() }

func (g *growth) find(hash uint64) *series {
	table := g.table.Load()
	if table == nil {
		return nil
	}
	b := &table[hash%uint64(len(table))]
	for i := range b {
		if s := b[i].Load(); s == nil || s.hash == hash {
			return s
		}
	}
	return nil
}

// follow starts the series of a key that has none, if there is room.
func (g *growth) follow(key *store.Handle) {
	table := g.table.Load()
	if table == nil {
		table = new([2048]bucket)
		won := g.table.CompareAndSwap(nil, table)
		if !won {
			g.follow(key)
			return
		}
	}
	hash := key.Hash()
	b := &table[hash%uint64(len(table))]
	for i := range b {
		if old := b[i].Load(); old == nil || old.gone.Load() {
			s := &series{hash: hash, kind: key.Kind}
			s.keys.coverKey(key.Name)
			s.expires.Store(key.ExpireAt() != 0)
			if b[i].CompareAndSwap(old, s) {
				return
			}
		}
	}
}

// trim notes an LTRIM, an XTRIM or an XADD that trims, even if it removed nothing.
func (g *growth) trim(key []byte) {
	if s := g.find(store.HashName(dense.View(key))); s != nil {
		storeIfChanged(&s.trimmed, true)
	}
}

// followGrowth notes a change to a list or stream. It reports whether the key is being trimmed, in
// which case any excess length lasts only until the next trim.
func (c *Collector) followGrowth(ch *Change, plan *limits.Plan) (overshoots bool) {
	g := &c.growth
	adds := ch.Event.Does == event.Appends
	length := ch.Key.Len()
	switch {
	case ch.Event.Does == event.Drains:
		if s := g.find(ch.Key.Hash()); s != nil {
			storeIfChanged(&s.drained, true)
			return s.trimmed.Load()
		}
	case ch.Event == event.LTrim:
		g.trim(ch.Key.Name)
		return false
	}
	if length < longList {
		return false
	}
	s := g.find(ch.Key.Hash())
	trims := ch.Call != nil && ch.Call.Notes.Trims
	if s == nil {
		if adds {
			g.follow(ch.Key)
		}
		return trims
	}
	storeIfChanged(&s.gone, false)
	if adds && !trims && !ch.Seeded && !s.bounded() && int64(length) > s.peak.Load() {
		if s.first.Load() == nil {
			recordSize := plan.RecordSize
			if ch.Key.Kind.Paged() {
				recordSize = 0 // it does not bind a stream's entries
			}
			s.first.Store(&firstAddition{c.cause(ch.Call, commandOf(ch.Call)), recordSize})
		}
		s.grewAt.Store(c.mark.Load())
		s.peak.Store(int64(length))
	}
	return trims || s.trimmed.Load()
}

// keyEvent notes that a key of any type was removed, or that its TTL changed.
func (g *growth) keyEvent(ch *Change) {
	s := g.find(ch.Key.Hash())
	switch {
	case s == nil:
	case ch.Op == db.TTLChanged:
		storeIfChanged(&s.expires, ch.Key.ExpireAt() != 0)
	case ch.Event == event.Expired || !ch.Seeded && ch.Event != event.Evicted:
		storeIfChanged(&s.drained, true)
		storeIfChanged(&s.gone, true)
	}
}

// storeIfChanged writes the flag only if it differs, since a write would evict it from other
// cores' caches.
func storeIfChanged(flag *atomic.Bool, to bool) {
	if flag.Load() != to {
		flag.Store(to)
	}
}

// unbounded yields the keys that nothing bounds, each with the mark under which it last grew.
func (g *growth) unbounded() iter.Seq2[Mark, *cases] {
	return func(yield func(Mark, *cases) bool) {
		table := g.table.Load()
		if table == nil {
			return
		}
		for i := range table {
			for j := range table[i] {
				s := table[i][j].Load()
				if s != nil && s.peak.Load() > longList && !s.bounded() && !yield(Mark(s.grewAt.Load()), s.cases()) {
					return
				}
			}
		}
	}
}

func (s *series) cases() *cases {
	first := s.first.Load()
	key := []byte(s.keys.start)
	return &cases{
		shape: shape(key), keys: s.keys, count: 1, first: first.Cause,
		worst: sighting{
			key: key, keySize: s.keys.least, keyHash: s.hash, command: first.Command, kind: s.kind,
			figure: s.peak.Load(), limit: maxMembers, other: first.recordSize,
		},
	}
}
