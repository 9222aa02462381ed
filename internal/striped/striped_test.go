package striped

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOverIsExact(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var c Counter
	var want int64
	for range 10_000 {
		delta := rng.Int64N(20_000) - 9000
		c.Add(Stripe(rng.Uint32()), delta)
		want += delta
		require.True(t, c.Over(want-1))
		require.False(t, c.Over(want))
	}
	c.Set(7)
	require.EqualValues(t, 7, c.Sum())
}
