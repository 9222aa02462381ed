package tiering

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/str"
)

type panickyDisk struct{ disk }

func (panickyDisk) write([]record) error                         { panic("in write") }
func (panickyDisk) read(store.DiskID, int) ([]byte, error)       { panic("in read") }
func (panickyDisk) remove(context.Context, []store.DiskID) error { panic("in remove") }

type panickyValue struct{ *str.String }

func (panickyValue) Encode(*codec.Writer) { panic("in Encode") }

func TestPanicsOfTheDiskAreErrors(t *testing.T) {
	withTier(t, 15_000, func(t *testing.T, f fixture) {
		f.put("cold", 10)
		require.NoError(t, f.Evict("cold"))
		synctest.Wait()
		f.Tier.disk = panickyDisk{f.disk}
		require.ErrorContains(t, f.Load("cold", store.Party{}), "in read")
		f.put("cold", 10)
		f.put("a", 10_000)
		f.put("b", 10_000)
		require.NoError(t, Sleep(t.Context(), failureRetry))
		require.ErrorContains(t, f.Failure(), "in write")
		synctest.Wait()
		require.Empty(t, f.cold("a", "b"))
	})
}

func TestCheckpointFailsWithoutAKeyAndTheNextSucceeds(t *testing.T) {
	path, key := t.TempDir(), []byte("k")
	d, closeIt := openDirectory(t, path)
	d.Keys.Put([]byte("other"), str.New(make([]byte, 2*busyMemory)), 0, 0)
	for _, size := range []int{1, 2 * busyMemory} {
		d.Keys.Put(key, panickyValue{str.New(make([]byte, size))}, 0, 0)
		s, err := d.Cut(func() []byte { return nil }, false)
		require.NoError(t, err)
		d.Preserve(key)
		require.ErrorContains(t, s.Save(t.Context()), "in Encode")
		require.NoFileExists(t, d.file(checkpointFile))
	}
	require.ErrorContains(t, d.Evict("k"), "in Encode")
	d.Keys.Put(key, str.New([]byte("mended")), 0, 0)
	s, err := d.Cut(func() []byte { return nil }, false)
	require.NoError(t, err)
	require.NoError(t, s.Save(t.Context()))
	closeIt()

	d, closeIt = openDirectory(t, path)
	defer closeIt()
	require.Equal(t, str.New([]byte("mended")), d.Keys.Peek(key).Value)
	require.NoError(t, d.Load("other", store.Party{}))
	require.EqualValues(t, 2*busyMemory, d.Keys.Peek([]byte("other")).Value.Size())
}
