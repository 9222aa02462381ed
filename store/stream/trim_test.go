package stream

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func numbered(n int) *Stream {
	s := new(Stream)
	for i := range n {
		s.Add(ID{Ms: uint64(i + 1)}, [][]byte{[]byte("name"), []byte("value")})
	}
	return s
}

func TestTrimOfABigStreamStepsOverPendingEntries(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 40 {
		s := numbered(1 << rng.IntN(14))
		g := s.AddGroup("g", s.LastID())
		oneIn := 2 << rng.IntN(10)
		c := g.AddConsumer("c", 0)
		most := rng.IntN(s.Len() + 1)
		var want, got []ID
		gone := 0
		for id := range s.Range(Everything).All {
			if rng.IntN(oneIn) == 0 {
				c.Assign(id, 0, 1)
			} else if gone < most {
				gone++
				continue
			}
			want = append(want, id)
		}
		require.EqualValues(t, gone, s.Trim(MaxID, int64(most), OnlyAcked))
		for id := range s.Range(Everything).All {
			got = append(got, id)
		}
		require.True(t, slices.Equal(want, got))
		require.Equal(t, len(want), s.Len())
		require.Equal(t, len(want), s.Below(MaxID))
	}
}
