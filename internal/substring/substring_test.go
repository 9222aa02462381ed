package substring

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAgreesWithStringsIndex(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	found := 0
	nearlyPeriodic := func(unit string, length int) string {
		text := []byte(strings.Repeat(unit, length)[:length])
		for range rng.IntN(3) {
			text[rng.IntN(length)] = 'b'
		}
		return string(text)
	}
	for range 3000 {
		unit := []string{"a", "ab", "aab", "abaab"}[rng.IntN(4)]
		s, part := nearlyPeriodic(unit, 1+rng.IntN(8*short)), nearlyPeriodic(unit, 1+rng.IntN(3*short))
		want := strings.Index(s, part)
		require.Equal(t, want, Index(s, part), "%q in %q", part, s)
		if want > 0 {
			found++
		}
	}
	assert.Greater(t, found, 200)
}
