package tiering

import (
	"errors"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/str"
)

func TestOverflowLosesNothing(t *testing.T) {
	const memory, size, keys = 100_000, 10_000, 3 * batchMemory / 10_000
	for _, fault := range []error{nil, errors.New("broken")} {
		withTier(t, memory, func(t *testing.T, f fixture) {
			o, tx := f.NewOverflow(), f.NewTx()
			for i := range keys {
				require.True(t, tx.Share(true))
				h := tx.TryKey(strconv.Itoa(i))
				f.Keys.Put(tx.Owner(), h, str.New(make([]byte, size+i)), 0)
				o.Offer(tx.Owner(), h)
				if i == 50 {
					require.True(t, h.Cold(), "it did not wait for the janitor")
					f.disk.fail(fault)
				}
				tx.Unlock()
				o.Relieve()
			}
			o.Flush()
			require.Equal(t, fault != nil, f.Keys.MemoryOver(memory))
			f.disk.fail(nil)
			for i := range keys {
				require.NoError(t, f.Load(strconv.Itoa(i), store.Party{}))
				require.EqualValues(t, size+i, f.Keys.Peek([]byte(strconv.Itoa(i))).Size)
			}
		})
	}
}
