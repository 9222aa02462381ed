package list

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store/codec"
)

// fromEnd returns the indexes of element in model, in the order met from one end.
func fromEnd(model []string, end End, element string) (indexes []int) {
	for i, e := range model {
		if e == element {
			indexes = append(indexes, i)
		}
	}
	if end == Right {
		slices.Reverse(indexes)
	}
	return indexes
}

func roundTrip(t *testing.T, l *List) *List {
	t.Helper()
	var w codec.Writer
	l.Encode(&w)
	r := codec.NewReader(string(w.Buf))
	decoded := Decode(r)
	require.NoError(t, r.Close())
	return decoded
}

func TestAgreesWithASlice(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	l := new(List)
	model := []string{}
	for range 20_000 {
		end := End(rng.IntN(2))
		element := strings.Repeat("x", rng.IntN(12))
		n := len(model)
		switch op := rng.IntN(100); {
		case op < 45 || n == 0:
			l.Push(end, element)
			model = slices.Insert(model, int(end)*n, element)
		case op < 60:
			index := rng.IntN(n + 1)
			l.Insert(index, element)
			model = slices.Insert(model, index, element)
		case op < 80:
			index := int(end) * (n - 1)
			require.Equal(t, model[index], l.Pop(end))
			model = slices.Delete(model, index, index+1)
		case op < 88:
			index := rng.IntN(n)
			l.Set(index, element)
			model[index] = element
		case op < 98:
			indexes := fromEnd(model, end, element)
			limit := rng.IntN(4)
			require.Equal(t, indexes, slices.Collect(l.Find(end, element, n)))
			if limit > 0 {
				indexes = indexes[:min(limit, len(indexes))]
			}
			require.Equal(t, len(indexes), l.Remove(end, element, limit))
			for _, index := range slices.Backward(slices.Sorted(slices.Values(indexes))) {
				model = slices.Delete(model, index, index+1)
			}
		case op < 99:
			to := rng.IntN(n + 1)
			from := rng.IntN(to + 1)
			l.Trim(from, to)
			model = model[from:to]
		default:
			l = roundTrip(t, l)
		}
		got := make([]string, l.Len())
		for i := range got {
			got[i] = l.At(i)
		}
		require.True(t, slices.Equal(model, got), "want %q, got %q", model, got)
		require.Equal(t, int64(len(strings.Join(model, ""))), l.Size())
		require.LessOrEqual(t, l.ring.slots, max(keptSlots, 4*l.Len()), "the ring shrinks")
	}
}

func TestDecodeRefusesDataCutShort(t *testing.T) {
	r := codec.NewReader("\x02\x01a\x01")
	Decode(r)
	require.ErrorIs(t, r.Close(), codec.ErrMalformed)
}
