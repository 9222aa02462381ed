package search

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fakestash/fakestash/store/jsondoc"
	"github.com/fakestash/fakestash/store/schema"
)

// Object is a result of an aggregation. The values in it are nil, int64, float64,
// string, []Object and Object.
type Object []Member

// Member is one named value of an Object.
type Member struct {
	Name  string
	Value any
}

// aggregation is an operator that has been read. It sums up some documents.
type aggregation func(docs []docID) Object

// Aggregate returns the result of each named aggregation over the documents that match a filter.
func (ix *Index) Aggregate(filter, aggregations []byte) (result Object, err error) {
	err = ix.read(func(r *request) {
		matches := r.unranked("SEARCH.AGGREGATE", filter)
		run := r.aggregations(r.parse("aggregations", aggregations), 1)
		if r.err != nil {
			return
		}
		var docs []docID
		for _, h := range matches() {
			docs = append(docs, h.doc)
		}
		result = run(docs)
	})
	return result, err
}

// aggregations reads an object of named aggregations.
func (r *request) aggregations(object jsondoc.Node, depth int) aggregation {
	var names []string
	var parts []aggregation
	for name, node := range object.Children() {
		r.aggregated++
		if r.aggregated > maxAggregations {
			r.fail(tooMany("aggregations", maxAggregations))
		}
		if !r.within(depth) {
			break
		}
		names, parts = append(names, name), append(parts, r.aggregation(name, node, depth))
	}
	return func(docs []docID) (result Object) {
		const reporting = 400 // steps, which also bound the memory of the result
		for i := 0; i < len(parts) && r.spend(reporting); i++ {
			result = append(result, Member{names[i], parts[i](docs)})
		}
		return result
	}
}

// spec is one aggregation as it was asked for.
type spec struct {
	options
	operator string
	nested   jsondoc.Node // its $aggs, or null
	sub      aggregation
}

func (r *request) aggregation(name string, node jsondoc.Node, depth int) aggregation {
	s := spec{options: options{r: r, owner: fmt.Sprintf("Aggregation '%.64s'", name)}}
	if node.Type() != jsondoc.Object {
		r.failf("%s must be a JSON object", s.owner)
		return nil
	}
	operators := 0
	for key, child := range node.Children() {
		if key != "$aggs" {
			s.operator, s.object = key, child
			operators++
		}
	}
	if operators != 1 {
		r.failf("%s must have exactly one operator", s.owner)
	}
	s.sub = func([]docID) Object { return nil }
	nested, hasNested := options{r, node, s.owner}.typed("$aggs", jsondoc.Object, "an object")
	if hasNested {
		s.nested, s.sub = nested, r.aggregations(nested, depth+1)
	}
	switch s.operator {
	case "$terms":
		return s.terms()
	case "$range":
		return s.ranges()
	case "$histogram", "$dateHistogram":
		return s.histogram()
	case "$composite":
		return s.composite()
	}
	if hasNested {
		r.failf("%s operator '%s' cannot have sub-aggregations", s.owner, s.operator)
	}
	if s.operator != "$facet" {
		return s.metric()
	}
	if depth > 1 {
		r.failf("%s operator '$facet' cannot be used as a sub-aggregation", s.owner)
	}
	return s.facet()
}

// The types that the operators take.
var (
	measurable = []schema.Type{schema.U64, schema.I64, schema.F64, schema.Date}
	summable   = []schema.Type{schema.U64, schema.I64, schema.F64, schema.Date, schema.Bool}
	countable  = []schema.Type{schema.U64, schema.I64, schema.F64, schema.Date, schema.Bool, schema.Keyword}
)

// column returns the aggregation's field, or after an error an empty column.
func (s *spec) column(allowed ...schema.Type) *column {
	field := s.text("field")
	c := s.r.column(field)
	switch {
	case !s.has("field"):
		s.r.failf("%s is missing required 'field' property", s.owner)
	case c == nil:
		s.r.failf("%s references unknown field '%s'", s.owner, field)
	case s.operator != "$facet" && !c.Fast && c.Type != schema.Keyword && c.Type != schema.Facet:
		s.r.failf("%s operator '%s' requires field '%s' to be FAST", s.owner, s.operator, field)
	case !slices.Contains(allowed, c.Type):
		var names []string
		for _, t := range allowed {
			names = append(names, string(t))
		}
		s.r.failf("%s operator '%s' cannot be used with field '%s' of type %s. Allowed types: %s",
			s.owner, s.operator, field, c.Type, strings.Join(names, ", "))
	default:
		return c
	}
	return newColumn(&schema.Field{Type: allowed[0]}, "")
}

// keying appends the keys under which a document falls.
type keying func(keys []datum, doc docID) []datum

// values returns the keying by a column's values, with the aggregation's stand-in for none.
func (s *spec) values(c *column) keying {
	var missing []datum
	if node, ok := s.get("missing"); ok {
		missing = []datum{s.r.datumFor(c, node)}
	}
	return func(keys []datum, doc docID) []datum {
		codes := s.r.codesIn(c, doc)
		if len(codes) == 0 {
			return append(keys, missing...)
		}
		for _, code := range codes {
			keys = append(keys, c.datumOf(code))
		}
		return keys
	}
}

// bucket is the documents that share a key.
type bucket struct {
	key    datum
	docs   []docID
	metric float64 // by which it is ordered, if by any
}

// split groups documents by their keys, in order. It also returns those that have none.
func (r *request) split(docs []docID, keysOf keying) (buckets []bucket, keyless []docID) {
	const finding, adding = 8, 160 // steps
	places := map[datum]int{}
	var keys []datum
	for _, doc := range docs {
		keys = keysOf(keys[:0], doc)
		if r.err != nil {
			return nil, nil
		}
		if len(keys) == 0 {
			keyless = append(keyless, doc)
		}
		for _, key := range keys {
			if !r.spend(finding + len(key.text)/16) {
				return nil, nil
			}
			i, ok := places[key]
			switch {
			case !ok:
				places[key], buckets = len(buckets), append(buckets, bucket{key: key, docs: []docID{doc}})
				r.spend(adding)
			case buckets[i].docs[len(buckets[i].docs)-1] != doc:
				buckets[i].docs = append(buckets[i].docs, doc)
			}
		}
	}
	slices.SortFunc(buckets, func(a, b bucket) int { return a.key.compare(b.key) })
	return buckets, keyless
}

// addBuckets counts buckets that are about to be made, and reports whether to go on.
func (r *request) addBuckets(n int) bool {
	const making = 100 // steps
	r.buckets += n
	if r.buckets > maxBuckets {
		r.fail(tooMany("buckets", maxBuckets))
	}
	return r.spend(making * n)
}

// report returns a bucket's result: its key, its count, and those of the aggregations inside it.
func (s *spec) report(key Object, docs []docID) Object {
	return append(append(key, Member{"docCount", int64(len(docs))}), s.sub(docs)...)
}

// listed returns the result of a list of buckets, or if keyed of an object of them by their keys.
func listed(buckets []Object, keyed bool) Object {
	if !keyed {
		return Object{{"buckets", buckets}}
	}
	byKey := Object{}
	for _, b := range buckets {
		name, _ := b[0].Value.(string)
		if f, ok := b[0].Value.(float64); ok {
			name = floatText(f)
		}
		byKey = append(byKey, Member{name, b})
	}
	return Object{{"buckets", byKey}}
}
