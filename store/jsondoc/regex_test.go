package jsondoc

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSearchAgreesWithRegexp(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	pick := func(most int, parts ...string) (s string) {
		for range rng.IntN(most + 1) {
			s += parts[rng.IntN(len(parts))]
		}
		return s
	}
	tokens := strings.Fields(`a b ab é . [^a] \pL \w ^ $ \b \B * + ? {2} *? | ( ) (a|b) (a*) (?i) (?m) (?s) \n [^\x00-\x{10FFFF}]`)
	for range 5000 {
		source := pick(6, tokens...)
		want, err := regexp.Compile(source)
		var j Job
		for range 10 {
			text := pick(8, "a", "a", "b", "A", "é", "É", " ", "\n")
			got := j.search(text, source)
			require.Equal(t, err == nil, j.Err() == nil, source)
			require.Equal(t, err == nil && want.MatchString(text), got, "%q in %q", source, text)
		}
	}
}
