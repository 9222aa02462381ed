package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/fakestash/fakestash/store/jsondoc"
	"github.com/fakestash/fakestash/store/schema"
)

// StandIn says what HYBRID fields have in place of Upstash's embeddings.
const StandIn = "a stand-in that counts shared words and knows nothing of meaning"

// retriever is the root of a filter, or one of the lists that $rrf fuses.
type retriever struct {
	kind    string // $standard, $ann or $rrf
	matches clause // nil for $rrf
	weight  float64

	parts                []retriever
	rankConstant, window int // the window is 0 if it follows LIMIT
}

// retriever reads a retriever, or a plain filter as a standard one.
func (r *request) retriever(object jsondoc.Node, fused bool) retriever {
	for _, kind := range []string{"$standard", "$ann", "$rrf"} {
		node, ok := member(object, kind)
		switch {
		case !ok:
			continue
		case object.Len() > 1:
			r.failf("Retriever %s must be the only key of its object", kind)
		case node.Type() != jsondoc.Object:
			r.failf("Retriever %s must be a JSON object", kind)
		case fused && kind == "$rrf":
			r.failf("Nested $rrf is not supported")
		default:
			return r.namedRetriever(options{r, node, kind}, fused)
		}
	}
	return retriever{kind: "$standard", matches: r.filter(object, 1), weight: 1}
}

func (r *request) namedRetriever(o options, fused bool) retriever {
	const maxWindow = 11_000
	v := retriever{kind: o.owner, weight: o.number("weight", 1)}
	switch {
	case o.has("weight") && !fused:
		r.failf("'weight' is only valid for a retriever inside $rrf")
	case v.weight < 0:
		o.wrong("weight", "greater than or equal to 0")
	}
	switch v.kind {
	case "$standard":
		query, _ := o.get("query")
		v.matches = r.filter(query, 1)
	case "$ann":
		v.matches = r.nearest(o)
	default:
		parts := o.list("retrievers", maxClauses)
		if len(parts) < 2 || len(parts) > 10 {
			r.failf("$rrf needs 2 to 10 retrievers")
		}
		for _, node := range parts {
			v.parts = append(v.parts, r.retriever(node, true))
		}
		v.rankConstant = o.between("rankConstant", 60, 1, math.MaxInt32)
		if o.has("window") {
			v.window = o.between("window", 1, 1, maxWindow)
		}
	}
	return v
}

// nearest reads $ann. In place of an embedding, a text is the vector of its terms' counts.
func (r *request) nearest(o options) clause {
	field := o.text("field")
	c := r.column(field)
	if c == nil || c.Type != schema.Hybrid {
		r.failf("$ann: '%s' is not a HYBRID field", field)
		return nothing
	}
	text := o.text("query")
	if text == "" {
		r.failf("$ann needs a non-empty 'query'")
	}
	o.choice("profile", "balanced", "fast", "precise") // the search is always exact
	words := r.wordsFor(c, text)
	matches := clause(func() []hit { return r.cosines(c, words) })
	if filter, ok := o.get("filter"); ok {
		matches = r.joined(matches, both, boosted(r.filter(filter, 1), 0))
	}
	return matches
}

// cosines scores every document that has the field, from 0.5 for no shared term up to 1.
func (r *request) cosines(c *column, words []word) (hits []hit) {
	if !r.spend(3 * len(r.live)) {
		return nil
	}
	products, counts, squares := make([]float32, len(r.live)), map[string]int{}, 0
	for _, w := range words {
		squares += 2*counts[w.term] + 1
		counts[w.term]++
		t := &c.terms[c.numbers[w.term]]
		if !r.spend(len(t.postings)) {
			return nil
		}
		for doc, count := range t.each {
			products[doc] += float32(count)
		}
	}
	norm := float32(math.Sqrt(float64(max(squares, 1))))
	for doc, product := range products {
		if r.live[doc] && c.norms[doc] > 0 {
			hits = append(hits, hit{docID(doc), (1 + min(1, product/norm/c.norms[doc])) / 2})
		}
	}
	return hits
}

// fuse ranks each part's matches, and scores each document by its ranks.
func (r *request) fuse(v retriever, q *Query) []hit {
	window := cmp.Or(v.window, q.Limit)
	if q.Limit > window {
		r.failf("LIMIT must not exceed the $rrf window")
	}
	var lists []clause
	for _, part := range v.parts {
		hits := best(r.scored(part, q), window, byScore)
		for i := range hits {
			hits[i].score = float32(part.weight / (float64(v.rankConstant) + float64(i+1)))
		}
		slices.SortFunc(hits, func(a, b hit) int { return cmp.Compare(a.doc, b.doc) })
		lists = append(lists, func() []hit { return hits })
	}
	return best(r.combined(either, lists...)(), window, byScore)
}

// unranked returns what a filter matches, for a command that has no use for $ann or ranks.
func (r *request) unranked(command string, filter []byte) clause {
	root := r.retriever(r.parse("filter", filter), false)
	var clauses []clause
	for _, v := range append(root.parts, root) {
		switch v.kind {
		case "$ann":
			r.failf("$ann cannot be used with %s", command)
		case "$standard":
			clauses = append(clauses, v.matches)
		}
	}
	if r.err != nil {
		return nothing
	}
	return r.combined(either, clauses...)
}
