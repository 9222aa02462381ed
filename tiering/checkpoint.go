package tiering

// A checkpoint is the keyspace at one moment, the cut, at which the journal also
// moves to a new segment. Replaying onto keys of different ages would be unsound
// (think of RENAME), and copying them all under the global lock would stall
// everyone. So that lock only marks the cut. Each key is then copied once, under
// its own lock: by the checkpoint's walk, or first by a write that names it.
//
// Invariants:
//
//   - A write calls Preserve for all its keys, those that it only reads included,
//     before it changes any. So a journaled command replays on what it saw.
//   - Expiry, eviction and flushes do not. A key that they reach first is copied as
//     they left it, where replaying them changes nothing more.
//   - Renaming the checkpoint file is the one step that switches. Until it, the old
//     checkpoint, its segments and its copies in Badger all stay.

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/tiering/fault"
	"github.com/fakestash/fakestash/tiering/journal"
)

const (
	// A value up to this memory goes into the checkpoint file. It is hardly larger
	// than the entry that would point to it, and far quicker to save.
	inlineMemory = 512
	// While writes go on, so do larger values that Badger lacks, up to a total that
	// is quick to open. They are apt to change again, and each change would cost
	// Badger a write, a delete and a share of a compaction.
	busyMemory = 8 << 10
	busyTotal  = mostJournal / 2

	// The journal may grow to twice the live data, within these bounds. The upper
	// one bounds the time of a replay, and rises with the size of the checkpoint file.
	leastJournal = 16 << 20
	mostJournal  = 256 << 20

	keyWeight  = 32 // about what a key takes in a checkpoint beyond its bare bytes
	indexBatch = 256 << 10
)

// Waste returns the bytes that a checkpoint would free: the journal's, and those
// of the data deleted since the last one.
func (d *Directory) Waste() int64 {
	return d.Log.Total() - d.savedTotal.Load() + max(0, d.savedWeight.Load()-d.weight())
}

// Eager returns the bytes that the next start would load at once, and that a
// parting checkpoint would let it load on first use or not at all.
func (d *Directory) Eager() int64 { return d.Waste() + d.savedBusy.Load() }

// Debt returns the waste as a multiple of what is allowed. From 1 on, a checkpoint is due.
func (d *Directory) Debt() int64 {
	return d.Waste() / max(leastJournal, min(2*d.Keys.DataSize(), mostJournal)+keyWeight*d.Keys.Count())
}

func (d *Directory) weight() int64 { return d.Keys.DataSize() + keyWeight*d.Keys.Count() }

// Snapshot is a checkpoint in the making.
type Snapshot struct {
	*Directory
	first         uint64
	total, weight int64
	parting       bool
	failures      int // the tier's, at the cut
	outdated      int // how many of the tier's kept copies were retired before the cut

	copying sync.RWMutex // shared from claiming a key until it is in index

	mu      sync.Mutex // guards the fields below
	index   codec.Writer
	scratch []byte
	batch   []detached
	size    int   // of batch
	busy    int64 // the memory of the values above inlineMemory in index
	lost    error // why a key that was claimed could not be copied

	// Only Save uses these.
	out    *os.File
	hash   *xxh3.Hasher
	unused []byte
	err    error
}

// Cut begins a checkpoint, which the caller must Save before it cuts another.
// The caller holds the global lock. settings is called once the journal has moved on.
// A parting checkpoint is one that no write will follow.
func (d *Directory) Cut(settings func() []byte, parting bool) (*Snapshot, error) {
	if err := d.checkOurs(); err != nil {
		return nil, err
	}
	first, err := d.Log.Rotate()
	if err != nil {
		return nil, err
	}
	s := &Snapshot{Directory: d, first: first, parting: parting, total: d.Log.Total(), weight: d.weight(), hash: xxh3.New()}
	s.index.Uint(first)
	s.index.Bytes(settings())
	d.mu.Lock()
	d.horizon, s.failures, s.outdated = math.MaxUint64, d.failures, len(d.kept)
	d.mu.Unlock()
	d.Keys.BeginSnapshot()
	d.snapshot.Store(s)
	return s, nil
}

// Preserve lets a checkpoint in the making copy a locked key before a write uses it.
func (d *Directory) Preserve(key []byte) {
	if s := d.snapshot.Load(); s != nil {
		s.copy(dense.View(key))
	}
}

func (s *Snapshot) copy(name string) {
	s.copying.RLock()
	defer s.copying.RUnlock()
	e := s.Keys.Claim(name)
	if !e.Exists() {
		return
	}
	if err := fault.Contain(func() error { s.add(name, e); return nil }); err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.lost = err
	}
}

func (s *Snapshot) add(name string, e store.Entry) {
	if e.Disk == 0 && s.addInline(name, e) {
		return
	}
	var unsaved detached
	if e.Disk == 0 {
		data := Encode(e.Value)
		e.Disk = s.beginWrite(data)
		unsaved = detached{strings.Clone(name), e.Disk, e.Value, data}
		s.Keys.SetDisk(name, e.Disk)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if unsaved.id != 0 {
		s.batch, s.size = append(s.batch, unsaved), s.size+len(unsaved.data)
	}
	s.index.String(name)
	s.index.Uint(uint64(e.Disk))
	e.EncodeCold(&s.index)
}

// addInline puts a key into the index with its value, if that is small enough.
func (s *Snapshot) addInline(name string, e store.Entry) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if memory := e.Memory(); memory > inlineMemory {
		if s.parting || memory > busyMemory || s.busy+memory > busyTotal {
			return false
		}
		s.busy += memory
	}
	s.scratch = appendValue(s.scratch[:0], e.Value)
	s.index.String(name)
	s.index.Uint(0)
	s.index.Int(e.ExpireAt())
	s.index.Bytes(s.scratch)
	return true
}

// Save copies the keys, and switches to the new checkpoint unless ctx ends first.
// No lock is held.
func (s *Snapshot) Save(ctx context.Context) error {
	unfinished := s.file(checkpointFile + journal.Unfinished)
	s.out, s.err = os.OpenFile(unfinished, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	s.walk(ctx)
	s.copying.Lock() // waits for writers who have claimed a key
	s.snapshot.Store(nil)
	s.copying.Unlock()
	s.flush(true)
	s.put(binary.LittleEndian.AppendUint64(nil, s.hash.Sum64()))
	err := cmp.Or(s.settle(), s.err, s.lost, s.out.Close(), s.checkOurs())
	if err == nil {
		err = os.Rename(unfinished, s.file(checkpointFile))
	}
	if err != nil {
		if s.checkOurs() == nil {
			_ = os.Remove(unfinished)
		}
		return err
	}
	s.savedTotal.Store(s.total)
	s.savedWeight.Store(s.weight)
	s.savedBusy.Store(s.busy)
	s.release(s.outdated)
	return journal.RemoveBefore(s.path, s.first)
}

// walk claims every key even after an error, since the next snapshot counts on that.
func (s *Snapshot) walk(ctx context.Context) {
	o := &store.Owner{Command: "(checkpoint)"}
	var key []byte
	for name := range s.Keys.Unclaimed() {
		if s.err = cmp.Or(s.err, ctx.Err()); s.err != nil {
			s.Keys.Claim(name)
			continue
		}
		key = append(key[:0], name...)
		o.Want(false)
		o.WantKey(key, false)
		s.Locks.Acquire(o)
		s.copy(name)
		s.Locks.Release(o)
		s.flush(false)
	}
	// The walk may have missed keys to a flush whose record is yet to be appended.
	o.Want(false)
	s.Locks.Acquire(o)
	s.Locks.Release(o)
}

// flush writes what has been copied, if it is much or all.
func (s *Snapshot) flush(all bool) {
	s.mu.Lock()
	if !all && len(s.index.Buf) < indexBatch && s.size < batchMemory {
		s.mu.Unlock()
		return
	}
	index, batch := s.index.Buf, s.batch
	s.index.Buf, s.batch, s.size = s.unused[:0], nil, 0
	s.mu.Unlock()
	s.put(index)
	s.err, s.unused = cmp.Or(s.err, s.write(batch)), index
}

func (s *Snapshot) put(data []byte) {
	if s.err == nil {
		s.err = s.room(int64(len(data)))
	}
	if s.err == nil {
		_, _ = s.hash.Write(data)
		_, s.err = s.out.Write(data)
	}
}

// settle returns an error unless all that the checkpoint counts on is on disk:
// the copies that evictions were writing, and the journal's backlog.
func (s *Snapshot) settle() error {
	t := s.Tier
	t.mu.Lock()
	t.horizon = t.lastID
	writes := slices.Collect(maps.Values(t.writes))
	t.mu.Unlock()
	for _, w := range writes {
		w.await()
	}
	err := s.Log.Reserve(0, 0)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.failures != s.failures {
		return cmp.Or(err, t.failure, errors.New("a value could not be written to disk"))
	}
	return err
}
