package tiering

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/str"
)

func tempChunks(t *testing.T) *chunks {
	c, err := createChunks(filepath.Join(t.TempDir(), badgerFolder))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.close()) })
	return c
}

func TestReadsGoOnWhileReclaimingMovesThem(t *testing.T) {
	c, kept := tempChunks(t), bytes.Repeat([]byte("k"), 1000)
	require.NoError(t, c.write([]record{{1, kept}}))
	ctx, stop := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	readers.Go(func() {
		for ctx.Err() == nil {
			if data, err := c.read(1, 0); !assert.NoError(t, err) || !assert.Equal(t, kept, data) {
				return
			}
		}
	})
	garbage := make([]byte, leastGarbage)
	for id := store.DiskID(2); id < 4; id++ {
		assert.NoError(t, c.write([]record{{id, garbage}}))
		assert.NoError(t, c.remove(ctx, []store.DiskID{id}))
	}
	stop()
	readers.Wait()
	assert.NoError(t, c.reclaim(t.Context())) // whatever the reads held back
	assert.NoFileExists(t, filepath.Join(c.dir, "000001.vlog"), "the value has not moved")
}

func TestFailedRemovalIsNotCounted(t *testing.T) {
	c := tempChunks(t)
	require.NoError(t, c.write([]record{{1, make([]byte, 100)}}))
	ended, stop := context.WithCancel(t.Context())
	stop()
	require.Error(t, c.remove(ended, []store.DiskID{1}))
	require.NoError(t, c.remove(t.Context(), []store.DiskID{1}))
	require.Equal(t, [2]int64{0, 100}, [2]int64{c.live, c.garbage})
}

func openDirectory(t *testing.T, path string) (d *Directory, closeIt func()) {
	ctx, stop := context.WithCancel(t.Context())
	d, err := OpenDirectory(ctx, Config{
		Keys: new(store.Keyspace), Locks: new(store.Locks), Clock: systemClock{},
		ReloadTime: func(int) time.Duration { return 0 }, Queued: func() {},
	}, path)
	require.NoError(t, err)
	return d, func() {
		stop()
		require.NoError(t, d.Close())
	}
}

func TestCopiesLastAsLongAsACheckpointNeedsThem(t *testing.T) {
	path := t.TempDir()
	d, closeIt := openDirectory(t, path)
	evicted := func(size int) {
		d.Keys.Put([]byte("k"), str.New(make([]byte, size)), 0, 0)
		require.NoError(t, d.Evict("k"))
	}
	checkpoint := func() {
		s, err := d.Cut(func() []byte { return nil }, false)
		require.NoError(t, err)
		require.NoError(t, s.Save(t.Context()))
	}
	awaitCopies := func(n int) {
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			c := d.values.Load()
			c.writer <- struct{}{}
			defer func() { <-c.writer }()
			ids, err := c.survey()
			require.NoError(t, err)
			require.Len(t, ids, n)
		}, 10*time.Second, time.Millisecond)
	}
	evicted(1)
	checkpoint()
	evicted(2)
	evicted(3)
	awaitCopies(2) // the checkpoint's, and the current one
	closeIt()

	for _, log := range []string{"00099.mem", "000099.vlog"} { // as a kill can leave
		require.NoError(t, os.WriteFile(filepath.Join(path, badgerFolder, log), nil, 0o600))
	}
	d, closeIt = openDirectory(t, path)
	defer closeIt()
	awaitCopies(1) // no journal made the other, so it is an orphan
	require.NoError(t, d.Load("k", store.Party{}))
	require.EqualValues(t, 1, d.Keys.Peek([]byte("k")).Value.Size())
	evicted(4)
	checkpoint()
	awaitCopies(1)
}
