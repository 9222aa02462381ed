package search

import (
	"cmp"
	"math"
	"slices"
	"strconv"
)

// Query is a SEARCH.QUERY. The caller has checked which options may go together.
type Query struct {
	Filter        []byte
	Limit, Offset int
	Order         *Order
	Score         *ScoreFunc
	Select        []string // nil is the whole document
	Highlight     *Highlight
}

// Order is ORDERBY.
type Order struct {
	Field     string
	Ascending bool
}

// Result is one document that a query found.
type Result struct {
	Key   string // or the ID of a stream's entry
	Score string // or the value by which it was ordered
}

// Page is the results of a query, and what it takes to show their content.
type Page struct {
	Results []Result

	index  *Index
	query  *Query
	marker marker
}

// Count returns how many documents match a filter.
func (ix *Index) Count(filter []byte) (n int, err error) {
	err = ix.read(func(r *request) { n = len(r.unranked("SEARCH.COUNT", filter)()) })
	return n, err
}

// Query returns one page of the documents that match.
func (ix *Index) Query(q *Query) (*Page, error) {
	page := &Page{index: ix, query: q}
	return page, ix.read(func(r *request) {
		root := r.retriever(r.parse("filter", q.Filter), false)
		r.checkOptions(root.kind, q)
		page.marker = r.marker(q.Highlight)
		if r.err == nil {
			page.Results = r.results(root, q)
		}
	})
}

func (r *request) checkOptions(retriever string, q *Query) {
	switch {
	case q.Order != nil && retriever != "$standard":
		r.failf("ORDERBY cannot be used with %s", retriever)
	case q.Highlight != nil && retriever == "$ann":
		r.failf("HIGHLIGHT cannot be used with $ann")
	case q.Score != nil && retriever == "$ann":
		r.failf("SCOREFUNC cannot be used with $ann")
	case q.Score != nil:
		r.checkScoreFunc(q.Score)
	case q.Order != nil:
		r.checkOrder(q.Order.Field)
	}
}

func (r *request) checkOrder(field string) {
	switch c := r.column(field); {
	case c == nil:
		r.failf("Field '%s' not found in schema", field)
	case !c.Type.Scalar():
		r.failf("Field '%s' has the unsupported type %s for order by", field, c.Type)
	case !c.Fast:
		r.failf("Field '%s' is not a fast field", field)
	}
}

func (r *request) results(root retriever, q *Query) (results []Result) {
	var hits []hit
	if root.kind == "$rrf" {
		hits = r.fuse(root, q)
	} else {
		hits = r.scored(root, q)
	}
	rank := byScore
	score := func(h hit) string { return strconv.FormatFloat(float64(h.score), 'f', -1, 32) }
	if q.Order != nil {
		rank, score = r.ordering(q.Order)
	}
	hits = best(hits, q.Offset+q.Limit, rank)
	for _, h := range hits[min(q.Offset, len(hits)):] {
		results = append(results, Result{r.keys[h.doc], score(h)})
	}
	return results
}

// scored returns a retriever's matches with their final scores, which are all finite.
func (r *request) scored(v retriever, q *Query) []hit {
	hits := v.matches()
	if q.Score != nil && v.kind != "$ann" {
		r.rescore(hits, q.Score)
	}
	for i, h := range hits {
		switch {
		case math.IsNaN(float64(h.score)):
			hits[i].score = 0
		case math.IsInf(float64(h.score), 0):
			hits[i].score = float32(math.Copysign(math.MaxFloat32, float64(h.score)))
		}
	}
	return hits
}

// standing is a hit's place in an order: the greatest key first, and those with none last.
type standing struct {
	hit
	key    uint64
	absent bool
}

func (a standing) compare(b standing) int {
	switch {
	case a.absent && !b.absent:
		return 1
	case b.absent && !a.absent:
		return -1
	case a.key != b.key:
		return cmp.Compare(b.key, a.key)
	}
	return cmp.Compare(a.doc, b.doc)
}

func byScore(h hit) standing { return standing{hit: h, key: floatCode(float64(h.score))} }

// ordering returns how ORDERBY ranks a hit, and what it shows in place of the score.
func (r *request) ordering(order *Order) (rank func(hit) standing, score func(hit) string) {
	c := r.column(order.Field)
	rank = func(h hit) standing {
		codes := r.codesIn(c, h.doc)
		switch {
		case len(codes) == 0:
			return standing{hit: h, absent: true}
		case order.Ascending:
			return standing{hit: h, key: ^codes[0]}
		}
		return standing{hit: h, key: codes[0]}
	}
	score = func(h hit) string {
		if codes := r.codesIn(c, h.doc); len(codes) > 0 {
			return numberText(c.Type, codes[0])
		}
		return "0"
	}
	return rank, score
}

// best returns the first n hits in an order, in the memory of hits. It sorts only
// those that beat the last of the best so far.
func best(hits []hit, n int, rank func(hit) standing) []hit {
	var top []standing
	full := false
	cut := func() {
		slices.SortFunc(top, standing.compare)
		top = top[:min(n, len(top))]
	}
	for _, h := range hits {
		if s := rank(h); !full || s.compare(top[n-1]) < 0 {
			top = append(top, s)
		}
		if len(top) == 2*n {
			cut()
			full = true
		}
	}
	cut()
	for i, s := range top {
		hits[i] = s.hit
	}
	return hits[:len(top)]
}
