package search

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/fakestash/fakestash/store/jsondoc"
	"github.com/fakestash/fakestash/store/schema"
)

// keyingBy returns the keying by a function of each of a document's scalars, which may leave some out.
func (r *request) keyingBy(c *column, key func(code uint64) (_ float64, ok bool)) keying {
	return func(keys []datum, doc docID) []datum {
		for _, code := range r.codesIn(c, doc) {
			if f, ok := key(code); ok {
				keys = append(keys, datum{code: floatCode(f)})
			}
		}
		return keys
	}
}

// docsAt returns the documents under a key that keyingBy made.
func docsAt(buckets []bucket, key float64) []docID {
	i, found := slices.BinarySearchFunc(buckets, floatCode(key), func(b bucket, code uint64) int { return cmp.Compare(b.key.code, code) })
	if !found {
		return nil
	}
	return buckets[i].docs
}

// grid divides numbers into intervals, which it numbers from the one that starts at the offset.
type grid struct{ interval, offset float64 }

func (g grid) place(v float64) float64 { return math.Floor((v - g.offset) / g.interval) }

func (g grid) start(place float64) float64 { return place*g.interval + g.offset }

// grid reads the field and intervals of $histogram or $dateHistogram. Dates are in milliseconds.
func (s *spec) grid() (c *column, g grid) {
	name := "interval"
	if s.operator == "$histogram" {
		c, g = s.column(measurable...), grid{s.number(name, 0), s.number("offset", 0)}
	} else {
		name = "fixedInterval"
		c, g = s.column(schema.Date), grid{s.duration(name), s.duration("offset")}
	}
	if g.interval <= 0 {
		s.wrong(name, "given, and greater than 0")
	}
	return c, g
}

// duration reads text such as "30m" or "-1d" as milliseconds.
func (o options) duration(name string) float64 {
	if !o.has(name) {
		return 0
	}
	text := o.text(name)
	digits := strings.TrimRight(text, "smhd")
	unit := map[string]float64{"ms": 1, "s": 1e3, "m": 60e3, "h": 3600e3, "d": 86400e3}[text[len(digits):]]
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || unit == 0 {
		o.wrong(name, "a whole number followed by ms, s, m, h or d")
	}
	return float64(n) * unit
}

// bounds reads a pair of min and max, if it is present.
func (s *spec) bounds(c *column, name string, least, most float64) (_, _ float64) {
	if !s.has(name) {
		return least, most
	}
	pair := s.inner(name)
	read := func(name string) float64 {
		if node, _ := pair.get(name); node.Type() == jsondoc.String {
			return number(c.Type, s.r.datumFor(c, node).code)
		}
		return pair.number(name, 0)
	}
	least, most = read("min"), read("max")
	if !pair.has("min") || !pair.has("max") || least > most {
		s.wrong(name, "a min and a max that is no less")
	}
	return least, most
}

func (s *spec) histogram() aggregation {
	c, g := s.grid()
	least, keyed := s.count("minDocCount", 0), s.flag("keyed", false)
	floor, ceiling := s.bounds(c, "hardBounds", math.Inf(-1), math.Inf(1))
	from, to := s.bounds(c, "extendedBounds", math.Inf(1), math.Inf(-1))
	placesOf := s.r.keyingBy(c, func(code uint64) (float64, bool) {
		v := number(c.Type, code)
		return g.place(v), floor <= v && v <= ceiling
	})
	return func(docs []docID) Object {
		buckets, _ := s.r.split(docs, placesOf)
		var places []float64
		for _, b := range buckets {
			if len(b.docs) >= least {
				places = append(places, codeFloat(b.key.code))
			}
		}
		if least == 0 {
			places = s.r.withGaps(places, g.place(max(from, floor)), g.place(min(to, ceiling)))
		}
		if !s.r.addBuckets(len(places)) {
			return nil
		}
		var list []Object
		for _, place := range places {
			key := Object{{"key", g.start(place)}}
			if c.Type == schema.Date {
				key = append(key, Member{"keyAsString", dateText(g.start(place))})
			}
			list = append(list, s.report(key, docsAt(buckets, place)))
		}
		return listed(list, keyed)
	}
}

// withGaps returns every place from first to last, widened to take in the given ones.
func (r *request) withGaps(places []float64, first, last float64) (all []float64) {
	if len(places) > 0 {
		first, last = min(first, places[0]), max(last, places[len(places)-1])
	}
	if first > last {
		return nil
	}
	if span := last - first; span >= maxBuckets || math.IsNaN(span) {
		r.fail(tooMany("buckets", maxBuckets))
		return nil
	}
	for i := range int(last-first) + 1 {
		all = append(all, first+float64(i))
	}
	return slices.Compact(all) // beyond 2^53, neighbours are equal
}

// span is one range of $range, from its start up to its end.
type span struct {
	key      string
	from, to float64
}

func (s *spec) ranges() aggregation {
	c, keyed := s.column(measurable...), s.flag("keyed", false)
	spans := s.spans(c)
	placesOf := s.r.keyingBy(c, func(code uint64) (float64, bool) {
		v := measure(c.Type, code)
		return float64(sort.Search(len(spans), func(i int) bool { return v < spans[i].to })), true
	})
	return func(docs []docID) Object {
		buckets, _ := s.r.split(docs, placesOf)
		if !s.r.addBuckets(len(spans)) {
			return nil
		}
		var list []Object
		for i, span := range spans {
			list = append(list, s.report(span.describe(c.Type), docsAt(buckets, float64(i))))
		}
		return listed(list, keyed)
	}
}

// spans reads the ranges, and adds those for the gaps and the open ends.
func (s *spec) spans(c *column) (all []span) {
	var asked []span
	for _, node := range s.list("ranges", maxBuckets) {
		o := options{s.r, node, s.owner}
		next := span{o.text("key"), o.measureOf(c, "from", math.Inf(-1)), o.measureOf(c, "to", math.Inf(1))}
		if node.Type() != jsondoc.Object || next.from > next.to {
			s.wrong("ranges", "objects whose 'from' is not above their 'to'")
		}
		asked = append(asked, next)
	}
	if len(asked) == 0 {
		s.wrong("ranges", "a non-empty array")
	}
	slices.SortStableFunc(asked, func(a, b span) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to)) })
	reached := math.Inf(-1)
	for _, next := range asked {
		switch {
		case next.from < reached:
			s.r.failf("%s: overlapping ranges are not supported", s.owner)
		case next.from > reached:
			all = append(all, span{"", reached, next.from})
		}
		all, reached = append(all, next), next.to
	}
	if !math.IsInf(reached, 1) {
		all = append(all, span{"", reached, math.Inf(1)})
	}
	return all
}

func (s span) describe(t schema.Type) Object {
	var ends Object
	describe := func(name string, v float64) string {
		if math.IsInf(v, 0) {
			return "*"
		}
		ends = append(ends, Member{name, v})
		if t != schema.Date {
			return floatText(v)
		}
		text := dateText(math.Round(v / 1e6))
		ends = append(ends, Member{name + "AsString", text})
		return text
	}
	key := describe("from", s.from) + "-" + describe("to", s.to)
	return append(Object{{"key", cmp.Or(s.key, key)}}, ends...)
}
