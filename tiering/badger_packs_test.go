package tiering

import (
	"bytes"
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store/page"
)

func TestSmallRecordsShareAnEntryUntilTheLastIsRemoved(t *testing.T) {
	c := tempChunks(t)
	require.NoError(t, c.write([]record{{1, []byte("a")}, {2, []byte("b")}}))
	require.Error(t, c.each(2, nil), "it has no entry of its own")
	require.NoError(t, c.remove(t.Context(), []page.ID{1}))
	require.Zero(t, c.garbage)
	require.NoError(t, c.remove(t.Context(), []page.ID{2}))
	require.Zero(t, c.live)
}

func TestRecordsOutlastTheirNeighbours(t *testing.T) {
	c, rng := tempChunks(t), rand.New(rand.NewPCG(1, 2))
	ended, stop := context.WithCancel(t.Context())
	stop()
	want, last := map[page.ID][]byte{}, page.ID(0)
	for range 60 {
		var writes [2][]record // whose ids interleave, as those of two writers do
		for range rng.IntN(40) {
			last++
			want[last] = bytes.Repeat([]byte{byte(last)}, []int{1, 300, largestPacked, largestPacked + 1}[rng.IntN(4)])
			i := rng.IntN(4) / 3
			writes[i] = append(writes[i], record{last, want[last]})
		}
		require.NoError(t, c.write(writes[0]))
		require.NoError(t, c.write(writes[1]))
		var dead []page.ID
		for _, id := range slices.Sorted(maps.Keys(want)) {
			if rng.IntN(3) == 0 {
				dead = append(dead, id)
				delete(want, id)
			}
		}
		_ = c.remove(ended, dead) // a removal that fails comes again
		require.NoError(t, c.remove(t.Context(), dead))
		for id, data := range want {
			got, err := c.read(id, 0)
			require.NoError(t, err)
			require.Equal(t, data, got, id)
		}
	}
	require.NoError(t, c.remove(t.Context(), slices.Collect(maps.Keys(want))))
	require.Zero(t, c.live)
	require.Empty(t, c.packs.byGroup)
}

func TestACutPackGivesNoRecord(t *testing.T) {
	data := appendPacked(appendPacked(nil, record{1, []byte("a")}), record{2, []byte("bc")})
	require.Equal(t, "bc", string(unpack(data, 2)))
	for n := range data {
		require.Nil(t, unpack(data[:n], 2))
	}
}
