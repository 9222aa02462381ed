package glob

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern      string
		match, other []string
	}{
		{"", []string{""}, []string{"a"}},
		{"*", []string{"", "a/b\n"}, nil},
		{"h?llo", []string{"hello", "h\xffllo"}, []string{"hllo", "héllo"}},
		{"h*llo", []string{"hllo", "hllollo"}, []string{"hllox"}},
		{"ab*ba", []string{"abba"}, []string{"aba"}},
		{"*a*b?*b", []string{"abxb", "bbabbb"}, []string{"abb", "bxab"}},
		{"[ae]", []string{"a", "e"}, []string{"b", "ae"}},
		{"[^e]", []string{"a", "^"}, []string{"e", ""}},
		{"[z-0]", []string{"0", "?", "@", "z"}, []string{"/", "{"}},
		{"[\x7f-\xff]", []string{"\x7f", "\x80", "\xc0", "\xff"}, []string{"~", "\x00"}},
		{`[\]*]`, []string{"]", "*"}, []string{`\`}},
		{"[]", nil, []string{"", "]", "[]"}},
		{"[ab", []string{"a"}, []string{"[ab"}},
		{`\*\?`, []string{"*?"}, []string{"a?", "*a"}},
		{`a\`, []string{`a\`}, []string{"a"}},
	} {
		for _, s := range c.match {
			assert.True(t, Match(c.pattern, s), "%q on %q", c.pattern, s)
		}
		for _, s := range c.other {
			assert.False(t, Match(c.pattern, s), "%q on %q", c.pattern, s)
		}
	}
}

// A matcher that backtracks does not finish these before the test times out.
func TestHostilePatternsOnTheLongestKey(t *testing.T) {
	key := strings.Repeat("a", 32<<10-1)
	for _, pattern := range []string{
		strings.Repeat("*a", 16<<10) + "*b",
		"*" + strings.Repeat("a", 16<<10) + "b",
		"*" + strings.Repeat("?", 16<<10) + "b*",
		"*" + strings.Repeat("[^0-9xyz]", 16<<10) + "b*",
		"*[" + strings.Repeat("c-d", 1<<20) + "b]*",
	} {
		assert.False(t, Match(pattern, key+"a"), "%.20s", pattern)
		assert.True(t, Match(pattern, key+"b"), "%.20s", pattern)
	}
}

func TestShortPatternsDoNotAllocate(t *testing.T) {
	assert.Zero(t, testing.AllocsPerRun(10, func() { Match("user:*:[a-c]art:*", "user:12:cart:7") }))
}

// byDefinition keeps, after each element, every length of s that the pattern so far can match.
func byDefinition(pattern, s string) bool {
	reached := make([]bool, len(s)+1)
	reached[0] = true
	for pattern != "" {
		var set byteSet
		star, next := pattern[0] == '*', make([]bool, len(s)+1)
		pattern = pattern[set.read(pattern):]
		for i := range next {
			if star {
				next[i] = reached[i] || i > 0 && next[i-1]
			} else {
				next[i] = i > 0 && reached[i-1] && set.has(s[i-1])
			}
		}
		reached = next
	}
	return reached[len(s)]
}

func TestAgreesWithTheDefinition(t *testing.T) {
	rng, matches := rand.New(rand.NewPCG(1, 2)), 0
	for range 2000 {
		var pattern, s string
		length := 1 + rng.IntN(300)
		for range length {
			c := string("ab"[rng.IntN(2)])
			s += c
			if rare := rng.IntN(length); rare < 3 {
				pattern += []string{"*", "**", "*a"}[rare]
			} else if rare == 3 {
				pattern += "b"
			} else {
				pattern += []string{c, `\` + c, "?", "[a-b]"}[rng.IntN(4)]
			}
		}
		want := byDefinition(pattern, s)
		require.Equal(t, want, Match(pattern, s), "%q on %q", pattern, s)
		if want {
			matches++
		}
	}
	assert.InDelta(t, 1000, matches, 800, "both outcomes are common")
}

func FuzzMatch(f *testing.F) {
	f.Add(`*a[^b-d\]]?*\*x`, "zzaeff*x")
	f.Add("*[", "[")
	f.Fuzz(func(t *testing.T, pattern, s string) {
		require.Equal(t, byDefinition(pattern, s), Match(pattern, s))
	})
}
