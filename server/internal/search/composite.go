package search

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fakestash/fakestash/store/jsondoc"
	"github.com/fakestash/fakestash/store/schema"
)

// part is one source's share of a composite key. It is null for the documents that lack the field.
type part struct {
	datum
	null bool
}

// compositeSource is one of the ways in which $composite splits documents.
type compositeSource struct {
	name          string
	keyType       schema.Type // a DATE is in milliseconds, coded as a float
	keysOf        keying
	sign          int
	missingBucket bool
	nullSign      int // -1 if the missing come first
	after         part
}

func (src *compositeSource) compare(a, b part) int {
	switch {
	case a.null && b.null:
		return 0
	case a.null:
		return src.nullSign
	case b.null:
		return -src.nullSign
	}
	return src.sign * a.compare(b.datum)
}

func (s *spec) composite() aggregation {
	var sources []compositeSource
	for _, node := range s.list("sources", maxDepth) {
		sources = append(sources, s.source(node))
	}
	if len(sources) == 0 {
		s.wrong("sources", "a non-empty array")
	}
	size, resumes := s.count("size", 10), s.has("after")
	for i := 0; resumes && i < len(sources); i++ {
		sources[i].after = sources[i].parse(s.inner("after"))
	}
	return func(docs []docID) Object {
		page := compositePage{spec: s, sources: sources, size: size}
		page.fill(docs, nil, resumes)
		result := listed(page.buckets, false)
		if page.afterKey != nil {
			result = append(result, Member{"afterKey", page.afterKey})
		}
		return result
	}
}

func (s *spec) source(node jsondoc.Node) compositeSource {
	name, definition, _ := only(node)
	operator, object, _ := only(definition)
	inner := &spec{options: options{s.r, object, s.owner}, operator: operator}
	src := compositeSource{name: name, sign: inner.direction("order"), missingBucket: inner.flag("missingBucket", false)}
	src.nullSign = map[string]int{"default": -src.sign, "first": -1, "last": 1}[inner.choice("missingOrder", "default", "first", "last")]
	switch operator {
	case "$terms":
		c := inner.column(countable...)
		src.keyType, src.keysOf = c.Type, inner.values(c)
		if c.Type == schema.Date {
			src.keysOf = s.r.keyingBy(c, func(code uint64) (float64, bool) { return number(c.Type, code), true })
		}
	case "$histogram":
		src.keyType, src.keysOf = schema.F64, inner.gridStarts()
	case "$dateHistogram":
		src.keyType, src.keysOf = schema.Date, inner.dateStarts()
	default:
		s.wrong("sources", "objects that each name one $terms, $histogram or $dateHistogram")
	}
	return src
}

func (s *spec) gridStarts() keying {
	c, g := s.grid()
	return s.r.keyingBy(c, func(code uint64) (float64, bool) { return g.start(g.place(number(c.Type, code))), true })
}

func (s *spec) dateStarts() keying {
	const dating = 20 // steps
	if s.has("fixedInterval") == s.has("calendarInterval") {
		s.r.failf("%s: a $dateHistogram source needs one and only one of 'fixedInterval' and 'calendarInterval'", s.owner)
	}
	if s.has("fixedInterval") {
		return s.gridStarts()
	}
	c, unit := s.column(schema.Date), s.choice("calendarInterval", "year", "month", "week")
	return s.r.keyingBy(c, func(code uint64) (float64, bool) {
		at := time.Unix(codeInt(code), 0).UTC()
		year, month, day := at.Date()
		switch unit {
		case "year":
			month, day = time.January, 1
		case "month":
			day = 1
		default:
			day -= (int(at.Weekday()) + 6) % 7 // back to Monday
		}
		return float64(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).UnixMilli()), s.r.spend(dating)
	})
}

// tag returns what stands before a key of this source in afterKey.
func (src *compositeSource) tag() string {
	switch src.keyType {
	case schema.Keyword:
		return "str:"
	case schema.Date:
		return "dt:"
	}
	return strings.ToLower(string(src.keyType)) + ":"
}

// show returns a part as a bucket's key has it, and as afterKey does.
func (src *compositeSource) show(p part) (value any, tagged string) {
	switch {
	case p.null:
		return nil, "null:"
	case src.keyType == schema.Date:
		millis := codeFloat(p.code)
		return int64(millis), src.tag() + strconv.FormatInt(int64(millis), 10) + "000000"
	case src.keyType == schema.Keyword:
		tagged = p.text
	case src.keyType == schema.Bool:
		tagged = strconv.FormatBool(p.code == 1)
	default:
		tagged = numberText(src.keyType, p.code)
	}
	return keyValue(src.keyType, p.datum), src.tag() + tagged
}

// parse reads this source's member of what was an afterKey.
func (src *compositeSource) parse(after options) part {
	tagged := after.text(src.name)
	if tagged == "null:" {
		return part{null: true}
	}
	text, hasTag := strings.CutPrefix(tagged, src.tag())
	d, ok := datumOfText(src.keyType, text)
	if src.keyType == schema.Date {
		millis, err := strconv.ParseFloat(text+"e-6", 64)
		d, ok = datum{code: floatCode(millis)}, err == nil
	}
	if !hasTag || !ok {
		after.wrong("after", "the afterKey of an earlier page")
	}
	return part{datum: d}
}

type compositePage struct {
	*spec
	sources  []compositeSource
	size     int
	buckets  []Object
	afterKey Object
}

// fill adds, in order, the buckets whose keys begin with some parts. While those
// equal the start of the key to resume after, what comes before that key is skipped.
func (p *compositePage) fill(docs []docID, key []part, atResume bool) {
	if len(key) == len(p.sources) {
		if !atResume && p.r.addBuckets(1) {
			p.add(key, docs)
		}
		return
	}
	src := &p.sources[len(key)]
	type group struct {
		part
		docs []docID
	}
	var groups []group
	buckets, keyless := p.r.split(docs, src.keysOf)
	for _, b := range buckets {
		groups = append(groups, group{part{datum: b.key}, b.docs})
	}
	if src.missingBucket && len(keyless) > 0 {
		groups = append(groups, group{part{null: true}, keyless})
	}
	slices.SortFunc(groups, func(a, b group) int { return src.compare(a.part, b.part) })
	for _, g := range groups {
		if len(p.buckets) == p.size || p.r.err != nil {
			return
		}
		if order := src.compare(g.part, src.after); !atResume || order >= 0 {
			p.fill(g.docs, append(key, g.part), atResume && order == 0)
		}
	}
}

func (p *compositePage) add(key []part, docs []docID) {
	var shown Object
	p.afterKey = nil
	for i, src := range p.sources {
		value, tagged := src.show(key[i])
		shown, p.afterKey = append(shown, Member{src.name, value}), append(p.afterKey, Member{src.name, tagged})
	}
	p.buckets = append(p.buckets, p.report(Object{{"key", shown}}, docs))
}
