package search

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fakestash/fakestash/store/jsondoc"
	"github.com/fakestash/fakestash/store/schema"
)

// keyValue returns a value of a column as a result shows it.
func keyValue(t schema.Type, d datum) any {
	switch {
	case t == schema.Keyword:
		return d.text
	case t == schema.Date:
		return dateText(number(t, d.code))
	case t == schema.I64:
		return codeInt(d.code)
	case t == schema.F64:
		return codeFloat(d.code)
	case d.code > math.MaxInt64:
		return numberText(t, d.code)
	}
	return int64(d.code)
}

// order reads an aggregation's order, which is by descending count unless it says otherwise.
func (s *spec) order() (by string, sign int) {
	if !s.has("order") {
		return "count", -1
	}
	order := s.inner("order")
	by, _, ok := only(order.object)
	if !ok {
		s.wrong("order", "an object with one member")
	}
	return by, order.direction(by)
}

// direction reads "asc" as 1, and "desc" as -1.
func (o options) direction(name string) int {
	if o.choice(name, "asc", "desc") == "desc" {
		return -1
	}
	return 1
}

// sortByCount orders buckets that are in the order of their keys, which then breaks the ties.
func sortByCount(buckets []bucket, sign int) {
	slices.SortFunc(buckets, func(a, b bucket) int {
		return cmp.Or(sign*cmp.Compare(len(a.docs), len(b.docs)), a.key.compare(b.key))
	})
}

// cut returns the first buckets, and the number of documents in the others.
func (r *request) cut(buckets []bucket, size int) (kept []bucket, others int64) {
	size = min(size, len(buckets))
	for _, b := range buckets[size:] {
		others += int64(len(b.docs))
	}
	if !r.addBuckets(size) {
		return nil, 0
	}
	return buckets[:size], others
}

func (s *spec) terms() aggregation {
	c := s.column(countable...)
	valuesOf, size, least := s.values(c), s.count("size", 10), s.count("minDocCount", 1)
	included, excluded := s.keyTest(c, "include", true), s.keyTest(c, "exclude", false)
	by, sign := s.order()
	sort := s.sorter(by, sign)
	showError := s.flag("showTermDocCountError", by == "count" && sign < 0)
	return func(docs []docID) Object {
		buckets, _ := s.r.split(docs, valuesOf)
		if least == 0 && c.Type == schema.Keyword {
			buckets = s.r.withUnmatched(c, buckets)
		}
		buckets = slices.DeleteFunc(buckets, func(b bucket) bool { return len(b.docs) < least || !included(b.key) || excluded(b.key) })
		sort(buckets)
		buckets, others := s.r.cut(buckets, size)
		var list []Object
		for _, b := range buckets {
			key := Object{{"key", keyValue(c.Type, b.key)}}
			if c.Type == schema.Bool {
				key = append(key, Member{"keyAsString", strconv.FormatBool(b.key.code == 1)})
			}
			list = append(list, s.report(key, b.docs))
		}
		result := Object{{"buckets", list}, {"sumOtherDocCount", others}}
		if showError {
			result = append(result, Member{"docCountErrorUpperBound", int64(0)}) // the counts are exact
		}
		return result
	}
}

// withUnmatched adds an empty bucket for each keyword that only other documents have.
func (r *request) withUnmatched(c *column, buckets []bucket) []bucket {
	const sorting = 80 // steps for each term
	for _, code := range r.termsWhere(c, func(string) bool { return r.spend(sorting) }) {
		buckets = append(buckets, bucket{key: c.datumOf(code)})
	}
	slices.SortFunc(buckets, func(a, b bucket) int { return cmp.Or(a.key.compare(b.key), len(b.docs)-len(a.docs)) })
	return slices.CompactFunc(buckets, func(a, b bucket) bool { return a.key == b.key })
}

// keyTest reads a regular expression or a list of keys, as a test that is otherwise constant.
func (s *spec) keyTest(c *column, name string, otherwise bool) func(datum) bool {
	node, ok := s.get(name)
	switch {
	case !ok:
		return func(datum) bool { return otherwise }
	case node.Type() == jsondoc.String:
		matches := s.r.pattern(s.r.textFor(c, name, node), "")
		return func(d datum) bool { return matches(d.text) }
	}
	keys := map[datum]bool{}
	for _, element := range s.list(name, maxClauses) {
		keys[s.r.datumFor(c, element)] = true
	}
	return func(d datum) bool { return keys[d] }
}

// sorter orders buckets by count, by key, or by a metric inside them such as "mean" or "stats.max".
func (s *spec) sorter(by string, sign int) func([]bucket) {
	switch by {
	case "count":
		return func(buckets []bucket) { sortByCount(buckets, sign) }
	case "key":
		return func(buckets []bucket) {
			slices.SortFunc(buckets, func(a, b bucket) int { return sign * a.key.compare(b.key) })
		}
	}
	name, part, _ := strings.Cut(by, ".")
	if _, ok := member(s.nested, name); !ok {
		s.wrong("order", "by count, key or one of its sub-aggregations")
	}
	return func(buckets []bucket) {
		counted := s.r.buckets
		for i := range buckets {
			b := &buckets[i]
			metric, _ := s.sub(b.docs).get(name).(Object)
			s.r.buckets = counted // these results are thrown away
			switch v := metric.get(cmp.Or(part, "value")).(type) {
			case float64:
				b.metric = v
			case int64:
				b.metric = float64(v)
			default:
				b.metric = math.Inf(sign)
			}
		}
		slices.SortFunc(buckets, func(a, b bucket) int {
			return cmp.Or(sign*cmp.Compare(a.metric, b.metric), a.key.compare(b.key))
		})
	}
}

func (s *spec) facet() aggregation {
	c := s.column(schema.Facet)
	root, size, least := s.text("path"), s.count("size", 10), s.count("minDocCount", 1)
	if !strings.HasPrefix(root, "/") {
		s.r.failf("%s is missing required 'path' property, which begins with /", s.owner)
	}
	by, sign := s.order()
	if by != "count" && by != "path" {
		s.wrong("order", "by count or path")
	}
	sort := s.sorter(strings.Replace(by, "path", "key", 1), sign)
	var level func(path string, docs []docID, depth int) Object
	level = func(path string, docs []docID, depth int) Object {
		if depth == 0 {
			return Object{{"sumOtherDocCount", int64(0)}}
		}
		buckets, _ := s.r.split(docs, s.r.childrenOf(c, path))
		buckets = slices.DeleteFunc(buckets, func(b bucket) bool { return len(b.docs) < least })
		sort(buckets)
		buckets, others := s.r.cut(buckets, size)
		var children []Object
		for _, b := range buckets {
			child := Object{{"path", b.key.text}, {"docCount", int64(len(b.docs))}}
			children = append(children, append(child, level(b.key.text, b.docs, depth-1)...))
		}
		return Object{{"sumOtherDocCount", others}, {"children", children}}
	}
	depth := s.between("depth", 1, 1, maxDepth)
	return func(docs []docID) Object { return append(Object{{"path", root}}, level(root, docs, depth)...) }
}

// childrenOf returns the keying by the facets directly under a path.
func (r *request) childrenOf(c *column, path string) keying {
	prefix := strings.TrimSuffix(path, "/") + "/"
	return func(keys []datum, doc docID) []datum {
		for _, code := range r.codesIn(c, doc) {
			facet := c.terms[code].text
			if rest, ok := strings.CutPrefix(facet, prefix); ok && rest != "" {
				child, _, _ := strings.Cut(rest, "/")
				keys = append(keys, datum{text: facet[:len(prefix)+len(child)]})
			}
		}
		return keys
	}
}
