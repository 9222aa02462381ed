package search

import (
	"slices"
	"strings"
)

// prefixTerms is how many terms the last word of a phrase may stand for.
const prefixTerms = 50

// phrase is words in sequence. The slop is how far they may move in all, so a swap takes 2.
type phrase struct {
	words  []word
	slop   int
	prefix bool // the last word need only begin a term
}

func (r *request) hasPhrase(c *column, p phrase) clause {
	if r.excluded == 0 {
		for _, w := range p.words {
			r.marks[markedTerm{c.Name, w.term}] = true
		}
	}
	switch {
	case len(p.words) == 0:
		return nothing
	case len(p.words) == 1 && !p.prefix:
		return r.hasTerm(c, p.words[0].term)
	}
	return func() []hit { return r.findPhrase(c, p) }
}

func (r *request) findPhrase(c *column, p phrase) []hit {
	slots := make([][]uint64, len(p.words)) // the terms that may stand for each word
	required := make([]clause, len(p.words))
	var idf float32
	for i, w := range p.words {
		code, known := c.numbers[w.term]
		if known {
			slots[i] = []uint64{code}
			idf += r.idf(int(c.terms[code].docs))
		}
		required[i] = r.hasTerm(c, w.term)
	}
	if last := len(slots) - 1; p.prefix {
		slots[last] = r.completions(c, p.words[last].term)
		required[last] = func() []hit { return r.withAny(c, slots[last]) }
	}
	candidates := r.combined(both, required...)()
	if len(slots) == 1 {
		return candidates
	}
	scorer, hits := r.bm25(c, idf), candidates[:0]
	finder := phraseFinder{request: r, phrase: p, slots: slots}
	for _, candidate := range candidates {
		if count := finder.count(r.codesIn(c, candidate.doc)); count > 0 {
			hits = append(hits, scorer.hit(candidate.doc, count))
		}
		if r.err != nil {
			return nil
		}
	}
	return hits
}

// completions returns the first terms, in order, that begin with a prefix.
func (r *request) completions(c *column, prefix string) []uint64 {
	const sorting = 50 // steps for each term
	codes := r.termsWhere(c, func(term string) bool { return strings.HasPrefix(term, prefix) })
	if !r.spend(sorting * len(codes)) {
		return nil
	}
	slices.SortFunc(codes, func(a, b uint64) int { return strings.Compare(c.terms[a].text, c.terms[b].text) })
	return codes[:min(len(codes), prefixTerms)]
}

type phraseFinder struct {
	*request
	phrase
	slots        [][]uint64
	before, next []placing
}

// placing is where the phrase's latest word may stand, and the least slop that takes.
type placing struct{ position, moved int }

// count returns how often the phrase occurs among a document's codes, each time inside one element.
func (f *phraseFinder) count(codes []uint64) (count uint32) {
	for {
		end := slices.Index(codes, nextElement)
		if end < 0 {
			return count + f.countIn(codes)
		}
		count, codes = count+f.countIn(codes[:end]), codes[end+1:]
	}
}

func (f *phraseFinder) countIn(codes []uint64) uint32 {
	for i, slot := range f.slots {
		if !f.spend(1 + len(codes)*(1+len(slot)/4)) {
			return 0
		}
		f.before, f.next = f.next, f.before[:0]
		for position, code := range codes {
			if !slices.Contains(slot, code) {
				continue
			}
			if moved := f.leastSlop(i, position); moved <= f.slop {
				f.next = append(f.next, placing{position, moved})
			}
		}
		if len(f.next) == 0 {
			return 0
		}
	}
	return uint32(len(f.next))
}

// leastSlop returns what it takes to put the word i at a position, after the words before it.
func (f *phraseFinder) leastSlop(i, position int) int {
	const searching = 8 // steps
	if i == 0 {
		return 0
	}
	least, ideal := f.slop+1, position-(f.words[i].position-f.words[i-1].position)
	from, _ := slices.BinarySearchFunc(f.before, ideal-f.slop, func(p placing, position int) int { return p.position - position })
	f.spend(searching)
	for _, p := range f.before[from:] {
		if p.position > ideal+f.slop || !f.spend(1) {
			break
		}
		if p.position != position {
			least = min(least, p.moved+max(p.position-ideal, ideal-p.position))
		}
	}
	return least
}
