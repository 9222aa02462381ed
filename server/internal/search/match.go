package search

import (
	"math"
	"math/bits"
	"slices"
)

// hit is a document that matches. Lists of hits are in the order of the documents.
type hit struct {
	doc   docID
	score float32
}

// clause is a part of a filter, bound to the request that read it. It returns its matches among the live documents.
type clause func() []hit

func nothing() []hit { return nil }

// everything matches every document.
func (r *request) everything(score float32) clause {
	return func() []hit {
		if !r.spend(len(r.live)) {
			return nil
		}
		hits := make([]hit, 0, len(r.ids))
		for doc, live := range r.live {
			if live {
				hits = append(hits, hit{docID(doc), score})
			}
		}
		return hits
	}
}

func boosted(c clause, factor float64) clause {
	if factor == 1 {
		return c
	}
	return func() []hit {
		hits := c()
		for i := range hits {
			hits[i].score *= float32(factor)
		}
		return hits
	}
}

// join says which documents of two lists to keep: those in the left alone, in both, or in the right alone.
type join struct{ left, both, right bool }

var (
	either    = join{true, true, true}
	both      = join{both: true}
	preferred = join{left: true, both: true} // the right only adds score
	without   = join{left: true}
)

// joined merges the matches of two clauses, and adds the scores of those in both.
func (r *request) joined(left clause, how join, right clause) clause {
	return func() []hit {
		a := left()
		if len(a) == 0 && !how.right {
			return nil
		}
		b := right()
		if !r.spend(2 * (len(a) + len(b))) {
			return nil
		}
		return how.merge(a, b)
	}
}

func (how join) merge(a, b []hit) []hit {
	out := a[:0] // which never overtakes a, unless the right adds documents
	if how.right {
		out = make([]hit, 0, len(a)+len(b))
	}
	for len(a) > 0 && len(b) > 0 {
		next, keep := a[0], how.left
		switch {
		case a[0].doc < b[0].doc:
			a = a[1:]
		case a[0].doc > b[0].doc:
			next, keep, b = b[0], how.right, b[1:]
		default:
			next.score += b[0].score
			keep, a, b = how.both, a[1:], b[1:]
		}
		if keep {
			out = append(out, next)
		}
	}
	if how.left {
		out = append(out, a...)
	}
	if how.right {
		out = append(out, b...)
	}
	return out
}

// combined joins any number of clauses, by halves so that few lists are held at once.
func (r *request) combined(how join, clauses ...clause) clause {
	switch len(clauses) {
	case 0:
		return nothing
	case 1:
		return clauses[0]
	}
	half := len(clauses) / 2
	return r.joined(r.combined(how, clauses[:half]...), how, r.combined(how, clauses[half:]...))
}

// idf weighs a term that so many documents have.
func (r *request) idf(docs int) float32 {
	return float32(math.Log(1 + (float64(len(r.ids)-docs)+0.5)/(float64(docs)+0.5)))
}

// bm25 scores the documents of one column.
type bm25 struct {
	lengths         []uint32
	weight, average float32
}

func (r *request) bm25(c *column, idf float32) bm25 {
	return bm25{c.lengths, 2.2 * idf, float32(c.tokens) / float32(len(r.ids))}
}

func (s *bm25) hit(doc docID, count uint32) hit {
	tf, length := float32(count), float32(coarseLength(s.lengths[doc]))
	return hit{doc, s.weight * tf / (tf + 1.2*(0.25+0.75*length/s.average))}
}

// coarseLength rounds a length down to one that fits a byte, as Upstash's engine stores it.
func coarseLength(n uint32) uint32 {
	const exact, significantBits = 24, 4
	if n <= exact {
		return n
	}
	shift := max(0, bits.Len32(n-exact)-significantBits)
	return exact + (n-exact)>>shift<<shift
}

// hasTerm matches the documents with a term.
func (r *request) hasTerm(c *column, text string) clause {
	return func() []hit {
		t := &c.terms[c.numbers[text]] // one that is absent gets a code with no documents
		if !r.spend(2 * len(t.postings)) {
			return nil
		}
		scorer, hits := r.bm25(c, r.idf(int(t.docs))), make([]hit, 0, t.docs)
		for doc, count := range t.each {
			if r.live[doc] {
				hits = append(hits, scorer.hit(doc, count))
			}
		}
		return hits
	}
}

// termsWhere returns the codes of the terms that a test accepts.
func (r *request) termsWhere(c *column, accept func(term string) bool) (codes []uint64) {
	for code := firstTerm; code < len(c.terms) && r.spend(4); code++ {
		if t := &c.terms[code]; t.docs > 0 && accept(t.text) {
			codes = append(codes, uint64(code))
		}
	}
	return codes
}

// hasTermWhere matches, with a score of 1, the documents with a term that a test accepts.
func (r *request) hasTermWhere(c *column, accept func(term string) bool) clause {
	return func() []hit { return r.withAny(c, r.termsWhere(c, accept)) }
}

func (r *request) withAny(c *column, codes []uint64) (hits []hit) {
	if len(codes) == 0 || !r.spend(len(r.live)/2) {
		return nil
	}
	found := make([]bool, len(r.live))
	for _, code := range codes {
		t := &c.terms[code]
		if !r.spend(10 + len(t.postings)) {
			return nil
		}
		for doc := range t.each {
			found[doc] = r.live[doc]
		}
	}
	for doc, has := range found {
		if has {
			hits = append(hits, hit{docID(doc), 1})
		}
	}
	return hits
}

// hasScalarWhere is hasTermWhere for a scalar column.
func (r *request) hasScalarWhere(c *column, accept func(code uint64) bool) clause {
	return func() (hits []hit) {
		for doc := 0; doc < len(r.live) && r.err == nil; doc++ {
			if r.live[doc] && slices.ContainsFunc(r.codesIn(c, docID(doc)), accept) {
				hits = append(hits, hit{docID(doc), 1})
			}
		}
		return hits
	}
}

// byRarity scores a clause's matches as if they shared one term.
func (r *request) byRarity(c clause) clause {
	return func() []hit {
		hits := c()
		score := r.idf(len(hits))
		for i := range hits {
			hits[i].score = score
		}
		return hits
	}
}
