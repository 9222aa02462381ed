package zset

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store/dense"
)

func TestNamingASetManyTimesIsLikeNamingItsCopies(t *testing.T) {
	table := func(kind int) *dense.Table[float64] {
		scores := new(dense.Table[float64])
		scores.Append("a", 3)
		scores.Append("b", -2)
		scores.Append([]string{"c", "d"}[kind], 1)
		return scores
	}
	rng := rand.New(rand.NewPCG(1, 0))
	shared := []*dense.Table[float64]{table(0), table(1)}
	var repeats, copies []Source
	for range 200 {
		kind := rng.IntN(2)
		weight := float64(rng.IntN(2000) - 1000)
		repeats = append(repeats, Source{Sorted: shared[kind], Weight: weight})
		copies = append(copies, Source{Sorted: table(kind), Weight: weight})
	}
	require.Len(t, fold(repeats, Sum), 32)
	for _, a := range []Aggregate{Sum, Min, Max} {
		require.Equal(t, Sorted(Union(copies, a)), Sorted(Union(slices.Clone(repeats), a)))
		require.Equal(t, Sorted(slices.Collect(Intersection(copies, a))), Sorted(slices.Collect(Intersection(slices.Clone(repeats), a))))
	}
}
