package tiering

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/page"
	"github.com/fakestash/fakestash/store/str"
)

// faultyDisk keeps records in a map, and fails when told to.
type faultyDisk struct {
	mu      sync.Mutex
	records map[page.ID][]byte
	fault   error
	reads   int
	writes  int
}

func (d *faultyDisk) write(records []record) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.fault != nil {
		return d.fault
	}
	for _, r := range records {
		d.records[r.id] = slices.Clone(r.data)
		d.writes++
	}
	return nil
}

func (d *faultyDisk) read(id page.ID, _ int) ([]byte, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.reads++
	return d.records[id], d.fault
}

func (d *faultyDisk) remove(_ context.Context, ids []page.ID) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, id := range ids {
		delete(d.records, id)
	}
	return nil
}

func (d *faultyDisk) started() bool { return true }

func (d *faultyDisk) rest() error { return nil }

func (d *faultyDisk) close() error { return nil }

func (d *faultyDisk) fail(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.fault = err
}

type systemClock struct{}

func (systemClock) Now() int64 { return time.Now().UnixMilli() }

func (systemClock) Await(ctx context.Context, at int64, wake <-chan struct{}) bool {
	var due <-chan time.Time
	if at != 0 {
		due = time.After(time.Until(time.UnixMilli(at)))
	}
	select {
	case <-due:
		return true
	case <-wake:
	case <-ctx.Done():
	}
	return false
}

type fixture struct {
	*Tier
	disk  *faultyDisk
	owner *store.Owner
}

const stall = 9 * time.Second

// withTier runs a test in a synctest bubble, on a tier whose reloads take stall.
func withTier(t *testing.T, memory int64, test func(*testing.T, fixture)) {
	synctest.Test(t, func(t *testing.T) {
		d := &faultyDisk{records: map[page.ID][]byte{}}
		keys := new(store.Keyspace)
		tier := start(t.Context(), Config{
			Keys: keys, Clock: systemClock{}, NewTx: func() Tx { return &plainTx{keys: keys} },
			ReloadTime: func(*store.Entry) time.Duration { return stall }, Queued: func() {},
		}, d)
		t.Cleanup(func() { assert.NoError(t, tier.Close()) })
		tier.Keys.SetMemoryLimit(memory)
		test(t, fixture{tier, d, new(store.Owner)})
	})
}

// plainTx locks keys, and neither expires nor logs.
type plainTx struct {
	keys  *store.Keyspace
	owner store.Owner
}

func (tx *plainTx) Share(bool) bool     { return tx.keys.TryGlobal(&tx.owner, store.KeysAlone) }
func (tx *plainTx) Owner() *store.Owner { return &tx.owner }

func (tx *plainTx) TryKey(name string) *store.Handle {
	h := new(store.Handle)
	h.Aim(store.Key{Name: []byte(name), Access: store.Drop})
	if !tx.keys.TryKey(&tx.owner, h) {
		return nil
	}
	return h
}

func (tx *plainTx) Unlock() { tx.keys.Release(&tx.owner) }
func (tx *plainTx) End()    {}

// find counts as a use of a key.
func (f fixture) find(key string) *store.Handle {
	h := new(store.Handle)
	h.Aim(store.Key{Name: []byte(key), Access: store.Read})
	f.owner.SetTime(f.Clock.Now(), time.Now().UnixNano())
	f.Keys.Find(f.owner, h)
	return h
}

func (f fixture) Evict(key string) error {
	var batch Batch
	f.Detach(&batch, f.owner, f.find(key))
	return f.Write(&batch)
}

func (f fixture) put(key string, size int) {
	f.Keys.Put(f.owner, f.find(key), str.New(make([]byte, size)), 0)
	f.Relieve()
	synctest.Wait()
}

func (f fixture) cold(keys ...string) (cold []string) {
	for _, key := range keys {
		if e := f.Keys.Peek([]byte(key)); e.Cold() {
			cold = append(cold, key)
		}
	}
	return cold
}

func TestLeastRecentlyUsedKeysLeave(t *testing.T) {
	withTier(t, 35_000, func(t *testing.T, f fixture) {
		f.put("a", 10_000)
		f.put("b", 10_000)
		f.put("c", 10_000)
		require.Empty(t, f.cold("a", "b", "c"))
		f.find("a")
		f.put("d", 10_000)
		require.Equal(t, []string{"b"}, f.cold("a", "b", "c", "d"))

		f.Pin("c")
		f.put("e", 10_000)
		require.Equal(t, []string{"a", "b"}, f.cold("a", "b", "c", "d", "e"))
	})
}

func TestOrderOfUseHoldsFromRoundToRound(t *testing.T) {
	withTier(t, 55_000, func(t *testing.T, f fixture) {
		rng := rand.New(rand.NewPCG(1, 1))
		var recent []string // in memory, oldest first
		for range 500 {
			key := strconv.Itoa(rng.IntN(12))
			recent = slices.DeleteFunc(recent, func(other string) bool { return other == key })
			if rng.IntN(10) == 0 {
				f.Keys.Take(f.owner, f.find(key))
				continue
			}
			f.put(key, 10_000)
			recent = append(recent[max(0, len(recent)-4):], key)
			require.Empty(t, f.cold(recent...))
			require.EqualValues(t, len(recent), f.Keys.Count()-f.Keys.ColdKeys())
		}
	})
}

func TestTheOrderOfUseKeepsNoDeletedValue(t *testing.T) {
	withTier(t, 35_000, func(t *testing.T, f fixture) {
		for _, key := range []string{"a", "b", "c", "d"} {
			f.put(key, 10_000)
		}
		require.Equal(t, []string{"a"}, f.cold("a", "b", "c", "d"))
		value := weak.Make(f.find("c").Value.(*str.String))
		f.Keys.Flush(f.owner)
		synctest.Wait()
		runtime.GC()
		require.True(t, value.Value() == nil, "the value is still in memory")
	})
}

func TestGiantStaysOnlyWhileInUse(t *testing.T) {
	withTier(t, 1000, func(t *testing.T, f fixture) {
		f.put("small", 10)
		f.put("giant", 5000)
		for range 5 {
			time.Sleep(900 * time.Millisecond)
			require.Empty(t, f.cold("small", "giant"))
			f.find("giant")
		}
		for range 2 {
			time.Sleep(1100 * time.Millisecond)
			require.Equal(t, []string{"giant"}, f.cold("small", "giant"))
			require.NoError(t, f.Load("giant", store.Party{}))
			f.Relieve()
		}
		require.Equal(t, 1, f.disk.writes, "an unchanged value is not written again")
	})
}

func TestGiantsTogetherStayBounded(t *testing.T) {
	withTier(t, 1000, func(t *testing.T, f fixture) {
		for _, key := range []string{"a", "b", "c"} {
			f.put(key, giantsMemory*2/3)
		}
		require.Equal(t, []string{"a"}, f.cold("a", "b", "c"))
	})
}

func TestOneReloadServesAll(t *testing.T) {
	withTier(t, 0, func(t *testing.T, f fixture) {
		f.put("k", 10)
		require.NoError(t, f.Evict("k"))
		began := time.Now()
		var waiters sync.WaitGroup
		for range 5 {
			waiters.Go(func() { assert.NoError(t, f.Load("k", store.Party{})) })
			time.Sleep(time.Second)
		}
		waiters.Wait()
		require.Equal(t, stall, time.Since(began))
		require.Equal(t, 1, f.disk.reads)
		require.Empty(t, f.cold("k"))
	})
}

func TestOverwritingEndsTheReload(t *testing.T) {
	withTier(t, 0, func(t *testing.T, f fixture) {
		f.put("k", 10)
		require.NoError(t, f.Evict("k"))
		began := time.Now()
		time.AfterFunc(time.Second, func() { f.Keys.Put(f.owner, f.find("k"), str.New([]byte("new")), 0) })
		require.NoError(t, f.Load("k", store.Party{}))
		require.Equal(t, time.Second, time.Since(began))
		time.Sleep(stall)
		require.Equal(t, "new", string(f.find("k").Value.(*str.String).Bytes))
		synctest.Wait()
		require.Empty(t, f.disk.records)
	})
}

func TestDiskFaultsLoseNothing(t *testing.T) {
	withTier(t, 15_000, func(t *testing.T, f fixture) {
		broken := errors.New("broken")
		f.disk.fail(broken)
		f.put("a", 10_000)
		require.ErrorIs(t, f.Evict("a"), broken)
		f.put("b", 10_000)
		require.Empty(t, f.cold("a", "b"))
		require.ErrorIs(t, f.Failure(), broken)

		f.disk.fail(nil)
		time.Sleep(2 * failureRetry)
		cold := f.cold("a", "b")
		require.Len(t, cold, 1)
		require.NoError(t, f.Failure())

		f.disk.fail(broken)
		require.ErrorIs(t, f.Load(cold[0], store.Party{}), broken)
		f.disk.fail(nil)
		require.NoError(t, f.Load(cold[0], store.Party{}))
		require.EqualValues(t, 10_000, f.find(cold[0]).Value.Size())
	})
}
