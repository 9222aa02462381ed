package tiering

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/page"
)

type panickyDisk struct{ disk }

func (panickyDisk) write([]record) error                    { panic("in write") }
func (panickyDisk) read(page.ID, int) ([]byte, error)       { panic("in read") }
func (panickyDisk) remove(context.Context, []page.ID) error { panic("in remove") }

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
