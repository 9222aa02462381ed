package glob

import (
	"math"
	"strings"
	"sync"

	"github.com/fakestash/fakestash/internal/byteset"
	"github.com/fakestash/fakestash/internal/substring"
)

// segment is a part of a pattern that has no star, and so matches a fixed number of bytes.
type segment struct {
	text string     // without quotes, and with one byte in place of each wildcard
	wild []wildcard // in order
	fits func() *fitTable
}

// wildcard is a ? or a class, and its place in a segment.
type wildcard struct {
	at  int
	set byteset.Set
}

// fitTable has a row for each byte, in which bit i says that it fits place i of a segment.
type fitTable [math.MaxUint8 + 1][]uint64

// readSegment reads up to the first star, or until it has more than most wildcards.
func readSegment(pattern string, most int) (g segment, rest string) {
	plain, _, _ := strings.Cut(pattern, "*")
	if !strings.ContainsAny(plain, `?[\`) {
		return segment{text: plain}, pattern[len(plain):]
	}
	var text strings.Builder
	var wild []wildcard
	for pattern != "" && pattern[0] != '*' && len(wild) <= most {
		width := 1
		switch c := pattern[0]; {
		case c == '?' || c == '[':
			w := wildcard{at: text.Len()}
			width = readClass(&w.set, pattern)
			wild = append(wild, w)
		case c == '\\' && len(pattern) > 1:
			width = 2
		}
		text.WriteByte(pattern[width-1])
		pattern = pattern[width:]
	}
	g = segment{text: text.String(), wild: wild}
	g.fits = sync.OnceValue(g.tabulate)
	return g, pattern
}

// starts reports whether the segment matches the start of s, which is long enough.
func (g *segment) starts(s string) bool {
	if g.wild == nil {
		return s[:len(g.text)] == g.text
	}
	return g.matched(s) == len(g.text)
}

// matched returns how many bytes match at the start of s, which is long enough.
func (g *segment) matched(s string) int {
	wild := g.wild
	for i := range len(g.text) {
		fits := s[i] == g.text[i]
		if len(wild) > 0 && wild[0].at == i {
			fits, wild = wild[0].set.Has(s[i]), wild[1:]
		}
		if !fits {
			return i
		}
	}
	return len(g.text)
}

// index returns where the segment first matches in s, or -1. It tries each position in turn, which
// is fast while mismatches come early. Once it has compared too many bytes in vain, it builds a
// table instead.
func (g *segment) index(s string) int {
	if g.wild == nil {
		return substring.Index(s, g.text)
	}
	wasted := 0
	for at := 0; at+len(g.text) <= len(s); at++ {
		n := g.matched(s[at:])
		if n == len(g.text) {
			return at
		}
		wasted += n
		if wasted > 2*(at+len(g.text)) {
			return g.indexByTable(s)
		}
	}
	return -1
}

// indexByTable follows every possible start at once, with one bit for each (the shift-and method).
func (g *segment) indexByTable(s string) int {
	table := g.fits()
	last := len(g.text) - 1
	// Bit i says that the first i+1 bytes of the segment match the text that ends here.
	matched := make([]uint64, last/64+1)
	for i := range len(s) {
		carry := uint64(1)
		for j, fits := range table[s[i]] {
			shifted := matched[j]<<1 | carry
			carry = matched[j] >> 63
			matched[j] = shifted & fits
		}
		if matched[last/64]>>(last%64) != 0 {
			return i - last
		}
	}
	return -1
}

func (g segment) tabulate() *fitTable {
	table := new(fitTable)
	for c := range table {
		table[c] = make([]uint64, (len(g.text)+63)/64)
	}
	wild := g.wild
	for i := range len(g.text) {
		var set byteset.Set
		if len(wild) > 0 && wild[0].at == i {
			set, wild = wild[0].set, wild[1:]
		} else {
			set.Add(g.text[i], g.text[i])
		}
		for c, row := range table {
			if set.Has(byte(c)) {
				row[i/64] |= 1 << (i % 64)
			}
		}
	}
	return table
}
