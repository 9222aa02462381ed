package dense_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store/vector"
)

func TestNearestAgreesWithScoringEveryVector(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for round := range 300 {
		x := vector.New(1+rng.IntN(70), vector.Metric(round%3))
		// Close neighbours, and sizes that overflow or vanish in 32 bits, test the bound that skips vectors.
		scale := math.Pow(10, []float64{-42, -22, -1, -1, 0, 4, 19, 36}[rng.IntN(8)])
		centre := float64(rng.IntN(2))
		spread := []float64{1e-7, 1e-4, 1}[rng.IntN(3)]
		draw := func() []float32 {
			v := make([]float32, x.Dimension())
			for i := range v {
				v[i] = float32(scale * (centre + spread*rng.NormFloat64()))
			}
			return v
		}
		query := draw()
		k := 1 + rng.IntN(8)
		var want []vector.Match
		for i := range 100 {
			v := draw()
			x.Put(strconv.Itoa(i), v)
			want = append(want, vector.Match{ID: strconv.Itoa(i), Score: x.Metric().Score(query, v)})
		}
		slices.SortFunc(want, func(a, b vector.Match) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.ID, b.ID)) })
		require.Equal(t, want[:k], x.Nearest(query, k), "round %d", round)
		if x.Metric() != vector.Dot && vector.SquaredLength(query) > 0 {
			require.InDelta(t, 1, x.Metric().Score(query, query), 0)
		}
	}
}
