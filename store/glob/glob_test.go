package glob

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/internal/byteset"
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
			assert.True(t, Stored(c.pattern).Match(s), "%q on %q", c.pattern, s)
		}
		for _, s := range c.other {
			assert.False(t, Stored(c.pattern).Match(s), "%q on %q", c.pattern, s)
		}
	}
}

func TestPatternsAtTheLimits(t *testing.T) {
	key := strings.Repeat("a", 32<<10-1)
	for _, pattern := range []string{
		strings.Repeat("**a", maxWildcards-1) + "*b",
		"*" + strings.Repeat("a", 16<<10) + "b*",
		"?" + strings.Repeat("a", 16<<10) + "*" + strings.Repeat("?", maxWildcards-2) + "b",
		"*" + strings.Repeat("?", maxMiddleSegment-1) + "b*",
		"*" + strings.Repeat("[^0-9xyz]", maxMiddleSegment-1) + "b*",
		"*[" + strings.Repeat("c-d", 1<<20) + "b]*",
	} {
		p, err := Compile(pattern)
		require.NoError(t, err, "%.20s", pattern)
		assert.False(t, p.Match(key+"a"), "%.20s", pattern)
		assert.True(t, p.Match(key+"b"), "%.20s", pattern)
	}
	for pattern, want := range map[string]error{
		strings.Repeat("*a", maxWildcards) + "*b":             errWildcards,
		strings.Repeat("?", maxWildcards) + "*b":              errWildcards,
		"*?" + strings.Repeat("a", maxMiddleSegment-1) + "b*": errMiddleSegment,
	} {
		_, err := Compile(pattern)
		assert.Equal(t, want, err, "%.20s", pattern)
		assert.True(t, Stored(pattern).Match(key+"b"), "%.20s", pattern)
	}
}

func TestUsualMatchesDoNotAllocate(t *testing.T) {
	p := Stored("user:*:[a-c]art:*")
	assert.Zero(t, testing.AllocsPerRun(10, func() { p.Match("user:12:cart:7") }))
}

func BenchmarkMatch(b *testing.B) {
	for _, pattern := range []string{"user:*", "*cart*", "user:*:[a-c]art:?"} {
		b.Run(pattern, func(b *testing.B) {
			p := Stored(pattern)
			for b.Loop() {
				p.Match("user:1234567:cart:7")
			}
		})
	}
}

// byDefinition keeps, after each element, every length of s that the pattern so far can match.
func byDefinition(pattern, s string) bool {
	reached := make([]bool, len(s)+1)
	reached[0] = true
	for pattern != "" {
		var set byteset.Set
		star := pattern[0] == '*'
		next := make([]bool, len(s)+1)
		switch {
		case pattern[0] == '?' || pattern[0] == '[':
			pattern = pattern[readClass(&set, pattern):]
		case pattern[0] == '\\' && len(pattern) > 1:
			pattern = pattern[1:]
			fallthrough
		default:
			set.Add(pattern[0], pattern[0])
			pattern = pattern[1:]
		}
		for i := range next {
			if star {
				next[i] = reached[i] || i > 0 && next[i-1]
			} else {
				next[i] = i > 0 && reached[i-1] && set.Has(s[i-1])
			}
		}
		reached = next
	}
	return reached[len(s)]
}

func TestAgreesWithTheDefinition(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	matches := 0
	for range 2000 {
		var pattern, s string
		length := 1 + rng.IntN(300)
		for range length {
			c := string("ab"[rng.IntN(2)])
			s += c
			rare := rng.IntN(length)
			switch {
			case rare < 3:
				pattern += []string{"*", "**", "*a"}[rare]
			case rare == 3:
				pattern += "b"
			default:
				pattern += []string{c, `\` + c, "?", "[a-b]"}[rng.IntN(4)]
			}
		}
		want := byDefinition(pattern, s)
		require.Equal(t, want, Stored(pattern).Match(s), "%q on %q", pattern, s)
		if want {
			matches++
		}
	}
	assert.InDelta(t, 1000, matches, 800, "both outcomes are common")
}

func TestTheTableFindsTheFirstPlace(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		s := []byte(strings.Repeat("a", 400))
		pattern := []byte(strings.Repeat("a", 1+rng.IntN(200)))
		for range 3 {
			s[rng.IntN(len(s))] = 'b'
			pattern[rng.IntN(len(pattern))] = "b??"[rng.IntN(3)]
		}
		g, _ := readSegment(string(pattern)+"?", maxWildcards)
		want := -1
		for at := len(s) - len(g.text); at >= 0; at-- {
			if g.starts(string(s[at:])) {
				want = at
			}
		}
		require.Equal(t, want, g.indexByTable(string(s)), "%s in %s", pattern, s)
	}
}

func FuzzMatch(f *testing.F) {
	f.Add(`*a[^b-d\]]?*\*x`, "zzaeff*x")
	f.Add("*[", "[")
	f.Fuzz(func(t *testing.T, pattern, s string) {
		require.Equal(t, byDefinition(pattern, s), Stored(pattern).Match(s))
	})
}
