package geo

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store/zset"
)

// The figures were recorded from Redis 8.
func TestDigitsAreRedis(t *testing.T) {
	palermo, catania := Point{13.361389, 38.115556}.Score(), Point{15.087269, 37.502669}.Score()
	assert.Equal(t, 3479099956230698.0, palermo)
	assert.Equal(t, Point{13.361389338970184, 38.1155563954963}, At(palermo))
	hash := At(palermo).Geohash()
	assert.Equal(t, "sqc8b49rny0", string(hash[:]))
	assert.Equal(t, 56.4412578701582, Distance(Point{15, 37}, At(catania))/1000)
}

func TestAnyScoreIsAValidPoint(t *testing.T) {
	for _, score := range []float64{0, -1, 0.5, 1 << 52, 1<<63 - 1024, -1 << 63, 1e300, math.Inf(1), math.Inf(-1)} {
		assert.True(t, At(score).Valid(), score)
	}
}

func TestTrigonometryIsCloseToPackageMath(t *testing.T) {
	for i := range 10001 {
		x := float64(i) / 10000
		angle := (2*x - 1) * math.Pi
		require.InDelta(t, math.Sin(angle), sin(angle), 3e-16)
		require.InDelta(t, math.Cos(angle), cos(angle), 3e-16)
		require.InDelta(t, math.Asin(x), asin(x), 1e-14)
	}
}

func TestSearchFindsWhatAFullWalkFinds(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	found := 0
	for range 300 {
		center := Point{rng.Float64()*360 - 180, rng.Float64()*120 - 60}
		spread := math.Pow(10, rng.Float64()*5-4) // degrees
		var s zset.Set
		for i := range 100 {
			p := Point{math.Remainder(center.Longitude+spread*rng.NormFloat64(), 360), center.Latitude + spread*(rng.Float64()*2-1)}
			s.Put(strconv.Itoa(i), p.Score())
		}
		meters := func() float64 { return spread * 1e5 * rng.Float64() }
		area := Area{Center: center, Box: rng.IntN(2) == 0, Radius: meters(), Width: meters(), Height: meters()}

		var want, got []string
		for e := range s.From(0) {
			if _, inside := area.locate(At(e.Score)); inside {
				want = append(want, e.Member)
			}
		}
		for m := range area.Search(&s) {
			got = append(got, m.Member)
		}
		require.ElementsMatch(t, want, got, "%+v", area)
		found += len(got)
	}
	assert.Greater(t, found, 1000)
}
