package stream

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store/codec"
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
		g, oneIn := s.AddGroup("g"), 2<<rng.IntN(10)
		g.LastID = s.LastID()
		c, most := g.AddConsumer("c", 0), rng.IntN(s.Len()+1)
		var want, got []ID
		gone := 0
		for id := range s.Range(Everything).All {
			if rng.IntN(oneIn) == 0 {
				g.Assign(id, c, 0)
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

func TestTrimmedStreamLetsGoOfItsDecodedData(t *testing.T) {
	var w codec.Writer
	numbered(1000).Encode(&w)
	s := Decode(codec.NewReader(string(w.Buf)))
	before, _ := s.Get(s.LastID())
	s.Trim(MaxID, 900, KeepRefs)
	after, _ := s.Get(s.LastID())
	require.Equal(t, before, after)
	require.NotSame(t, unsafe.StringData(before.packed), unsafe.StringData(after.packed))
}
