package search

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/fakestash/fakestash/internal/regex"
)

// fuzziness is how far a term may be from a word.
type fuzziness struct {
	distance int
	swaps    bool // swapping two neighbours is one edit, not two
	prefix   bool // only the start of the term need be that near
}

// hasNear matches the documents with a term near a word.
func (r *request) hasNear(c *column, text string, f fuzziness) clause {
	return func() []hit {
		if !r.spend(4 * len(text)) {
			return nil
		}
		m := speller{request: r, fuzziness: f, word: []rune(text)}
		return r.withAny(c, r.termsWhere(c, m.near))
	}
}

// speller measures edit distance. Of each row of the usual table it keeps only the
// band around the diagonal, so its work is linear in the term's length.
type speller struct {
	*request
	fuzziness
	word []rune
}

// band holds, after i characters of the term, the distance to the first i+k-diagonal of the word at k.
type band [2*diagonal + 1]int

const (
	maxDistance = 2
	diagonal    = maxDistance + 1
	far         = maxDistance + 1
)

func (m *speller) near(term string) bool {
	n := len(m.word)
	if len(term) < n-m.distance {
		return false
	}
	blank := band{far, far, far, far, far, far, far}
	older, row := blank, blank
	for j := range min(n, m.distance) + 1 {
		row[diagonal+j] = j
	}
	i, last := 0, rune(-1)
	for _, char := range term {
		if m.prefix && m.reaches(&row, i) {
			return true
		}
		i++
		next, least := blank, far
		for j := max(0, i-m.distance); j <= min(n, i+m.distance); j++ {
			k := diagonal + j - i
			d := min(row[k+1], next[k-1], row[k]) + 1
			if j > 0 && m.word[j-1] == char {
				d = min(d, row[k])
			}
			if m.swaps && j > 1 && m.word[j-1] == last && m.word[j-2] == char {
				d = min(d, older[k]+1)
			}
			next[k], least = d, min(least, d)
		}
		if !m.spend(4+2*m.distance) || least > m.distance {
			return false
		}
		older, row, last = row, next, char
	}
	return m.reaches(&row, i)
}

// reaches reports whether the first i characters of the term are near the whole word.
func (m *speller) reaches(row *band, i int) bool {
	k := diagonal + len(m.word) - i
	return 0 <= k && k < len(row) && row[k] <= m.distance
}

// pattern returns a test of whether a regular expression matches the whole of a term.
// The flags are such as "(?i)".
func (r *request) pattern(text, flags string) func(term string) bool {
	const compiling = 200 // steps for each instruction
	reject := func(string) bool { return false }
	if len(text) > maxPattern {
		r.fail(tooMany("bytes in a regex", maxPattern))
	}
	if !r.spend(parsingSteps(text)) {
		return reject
	}
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		r.failf("Invalid regex: %s", err.Error())
		return reject
	}
	size := regex.Size(tree)
	if size > maxPattern {
		r.fail(tooMany("instructions in a regex", maxPattern))
	}
	if !r.spend(compiling * size) {
		return reject
	}
	compiled, err := regexp.Compile(flags + `^(?:` + text + `)$`)
	if err != nil {
		r.failf("Invalid regex: %s", err.Error())
		return reject
	}
	return func(term string) bool { return r.spend((1+len(term))*(4+size)) && compiled.MatchString(term) }
}

// parsingSteps bounds the work of parsing an expression. To ignore case, the parser
// visits each character of a range, which is a great many if it goes beyond ASCII.
func parsingSteps(text string) int {
	const eachByte, namedClass, wideRange = 2000, 100_000, 1_000_000
	steps := eachByte*len(text) + namedClass*strings.Count(strings.ToLower(text), `\p`)
	if strings.Contains(text, `\x`) || utf8.RuneCountInString(text) < len(text) {
		steps += wideRange * strings.Count(text, "-")
	}
	return steps
}
