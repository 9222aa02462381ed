package str

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNamingAStringManyTimesIsLikeNamingItsCopies(t *testing.T) {
	a, b := []byte("first string"), []byte("other")
	repeats, copies := [][]byte{a}, [][]byte{a}
	for _, next := range [][]byte{b, b, a, b, b, a, a, b, nil, a, b, a, nil, nil, nil} {
		repeats, copies = append(repeats, next), append(copies, bytes.Clone(next))
		for _, operator := range []func(Column) uint64{
			func(c Column) uint64 { return c.All },
			func(c Column) uint64 { return c.AnyOther },
			func(c Column) uint64 { return c.Odd },
			func(c Column) uint64 { return c.Several },
		} {
			require.Equal(t, Combine(copies, operator), Combine(repeats, operator))
		}
	}
	require.Len(t, withoutIdleRepeats(repeats), 6)
}
