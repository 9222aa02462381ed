package tiering

import (
	"bytes"
	"context"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store/page"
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
	for id := page.ID(2); id < 4; id++ {
		assert.NoError(t, c.write([]record{{id, garbage}}))
		assert.NoError(t, c.remove(ctx, []page.ID{id}))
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
	require.Error(t, c.remove(ended, []page.ID{1}))
	require.NoError(t, c.remove(t.Context(), []page.ID{1}))
	require.Equal(t, [2]int64{0, 100}, [2]int64{c.live, c.garbage})
}
