package search

import (
	"slices"
	"strings"

	"github.com/fakestash/fakestash/store/jsondoc"
	"github.com/fakestash/fakestash/store/schema"
)

// condition reads what a filter asks of one field: a bare value, or operators that must all hold.
func (r *request) condition(field string, operand jsondoc.Node) clause {
	c := r.column(field)
	switch {
	case c == nil && strings.HasPrefix(field, "$"):
		r.failf("Unknown operator: %s", field)
	case c == nil:
		r.failf("Field '%s' not found in schema", field)
	}
	if !r.addClauses(1) {
		return nothing
	}
	if operand.Type() != jsondoc.Object {
		return r.operator(c, "$smart", operand)
	}
	var clauses []clause
	var limits interval
	boost := 1.0
	for name, node := range operand.Children() {
		switch {
		case r.err != nil:
			return nothing
		case name == "$boost":
			boost = r.numberIn(node, name)
		case name == "$gt", name == "$gte", name == "$lt", name == "$lte":
			r.bound(c, &limits, name, node)
		default:
			clauses = append(clauses, r.operator(c, name, node))
		}
	}
	if limits != (interval{}) {
		clauses = append(clauses, r.inInterval(c, limits))
	}
	if len(clauses) == 0 {
		r.failf("Field '%s' has no operator, and $boost needs another key in its object", field)
	}
	return boosted(r.combined(both, clauses...), boost)
}

func (r *request) operator(c *column, name string, operand jsondoc.Node) clause {
	switch name {
	case "$smart":
		if c.Type.Textual() {
			return r.smart(c, r.textFor(c, name, operand))
		}
		return r.equalsAny(c, operand)
	case "$eq":
		return r.equalsAny(c, operand)
	case "$in":
		return r.in(c, operand)
	case "$phrase":
		return r.phraseOperator(c, operand)
	case "$fuzzy":
		return r.fuzzyOperator(c, operand)
	case "$regex":
		return r.hasTermWhere(c, r.pattern(r.textFor(c, name, operand), "(?i)"))
	}
	r.failf("Unknown field operator: %s", name)
	return nothing
}

// datumFor reads a value of a column's type.
func (r *request) datumFor(c *column, node jsondoc.Node) datum {
	d, ok := datumOfJSON(c.Type, node)
	switch {
	case ok:
	case c.Type == schema.Date && node.Type() == jsondoc.String:
		r.failf("Field '%s' needs a date in RFC 3339 format, not '%s'", c.Name, node.Text())
	default:
		r.failf("Field '%s' of type %s was given a value of incompatible type: %s", c.Name, c.Type, printJSON(node))
	}
	return d
}

// textFor reads the text for an operator that only terms can match.
func (r *request) textFor(c *column, operator string, node jsondoc.Node) string {
	if c.Type.Scalar() || c.Type == schema.Facet {
		r.failf("Field '%s' has an incompatible type for %s: %s", c.Name, operator, c.Type)
	}
	return r.datumFor(c, node).text
}

func (r *request) wordsFor(c *column, text string) []word {
	words := c.words(text, maxClauses-r.clauses+1)
	if !r.addClauses(max(0, len(words)-1)) { // the first has been counted as a condition or value
		return nil
	}
	return words
}

func (r *request) in(c *column, array jsondoc.Node) clause {
	if array.Type() != jsondoc.Array || array.Len() == 0 {
		r.failf("$in must be a non-empty array")
	}
	if r.err != nil || !r.addClauses(array.Len()) {
		return nothing
	}
	var values []jsondoc.Node
	for _, node := range array.Children() {
		values = append(values, node)
	}
	return r.equalsAny(c, values...)
}

func (r *request) equalsAny(c *column, values ...jsondoc.Node) clause {
	var clauses []clause
	var codes []uint64
	for _, node := range values {
		d := r.datumFor(c, node)
		switch {
		case c.Type.Scalar():
			codes = append(codes, d.code)
		case c.Type == schema.Facet:
			clauses = append(clauses, r.byRarity(r.hasTermWhere(c, func(path string) bool { return under(path, d.text) })))
		default:
			clauses = append(clauses, r.hasPhrase(c, phrase{words: r.wordsFor(c, d.text)}))
		}
	}
	if !c.Type.Scalar() {
		return r.combined(either, clauses...)
	}
	slices.Sort(codes)
	return r.byRarity(r.hasScalarWhere(c, func(code uint64) bool {
		_, found := slices.BinarySearch(codes, code)
		return found
	}))
}

// under reports whether a facet is another, or one of its descendants.
func under(path, ancestor string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(ancestor, "/"))
	return ok && (rest == "" || rest[0] == '/')
}

// interval is the bounds that the range operators set.
type interval struct{ lower, upper bound }

type bound struct {
	datum
	set, inclusive bool
}

func (r *request) bound(c *column, limits *interval, operator string, node jsondoc.Node) {
	if !c.Type.Numeric() && c.Type != schema.Date && c.Type != schema.Keyword {
		r.failf("Only KEYWORD, numeric and DATE fields take %s, and '%s' is %s", operator, c.Name, c.Type)
	}
	strict := strings.TrimSuffix(operator, "e")
	b := &limits.lower
	if strict == "$lt" {
		b = &limits.upper
	}
	if b.set {
		r.failf("Field '%s' can have only one of %s and %se", c.Name, strict, strict)
	}
	*b = bound{r.datumFor(c, node), true, operator != strict}
}

// admits reports whether d is on one side of the bound: above it for 1, and below it for -1.
func (b *bound) admits(d datum, side int) bool {
	if !b.set {
		return true
	}
	order := d.compare(b.datum)
	return order == side || order == 0 && b.inclusive
}

func (r *request) inInterval(c *column, limits interval) clause {
	holds := func(d datum) bool { return limits.lower.admits(d, 1) && limits.upper.admits(d, -1) }
	if c.Type.Scalar() {
		return r.hasScalarWhere(c, func(code uint64) bool { return holds(datum{code: code}) })
	}
	return r.hasTermWhere(c, func(term string) bool { return holds(datum{text: term}) })
}

// textAndOptions reads an operand that is text, or an object with the text as its value.
func (r *request) textAndOptions(c *column, operator string, operand jsondoc.Node) ([]word, options) {
	o := options{r, operand, operator}
	if operand.Type() == jsondoc.Object {
		operand, _ = member(operand, "value")
	}
	return r.wordsFor(c, r.textFor(c, operator, operand)), o
}

func (r *request) phraseOperator(c *column, operand jsondoc.Node) clause {
	words, o := r.textAndOptions(c, "$phrase", operand)
	if o.has("slop") && o.has("prefix") {
		r.failf("$phrase cannot have both slop and prefix")
	}
	return r.hasPhrase(c, phrase{words, o.count("slop", 0), o.flag("prefix", false)})
}

func (r *request) fuzzyOperator(c *column, operand jsondoc.Node) clause {
	words, o := r.textAndOptions(c, "$fuzzy", operand)
	distance := o.number("distance", 1)
	if distance != 0 && distance != 1 && distance != maxDistance {
		r.failf("The distance of $fuzzy must be 0, 1, or 2")
	}
	f := fuzziness{int(distance), o.flag("transpositionCostOne", true), o.flag("prefix", false)}
	var clauses []clause
	for i, w := range words {
		each := f
		each.prefix = f.prefix && i == len(words)-1
		clauses = append(clauses, r.hasNear(c, w.term, each))
	}
	return r.combined(both, clauses...)
}

// smart matches text in several ways at once, the closer ones scoring more. Upstash
// publishes no weights: that of a term fits the one real score that is known.
func (r *request) smart(c *column, text string) clause {
	const exactPhrase, loosePhrase, looseSlop, exactTerm = 10, 5, 2, 2
	if len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"' {
		return r.hasPhrase(c, phrase{words: r.wordsFor(c, text[1:len(text)-1])})
	}
	words := r.wordsFor(c, text)
	var clauses []clause
	if len(words) > 1 {
		clauses = append(clauses,
			boosted(r.hasPhrase(c, phrase{words: words}), exactPhrase),
			boosted(r.hasPhrase(c, phrase{words: words, slop: looseSlop}), loosePhrase))
	}
	for i, w := range words {
		clauses = append(clauses,
			boosted(r.hasPhrase(c, phrase{words: words[i : i+1]}), exactTerm),
			r.hasNear(c, w.term, fuzziness{distance: 1, swaps: true}))
		if i == len(words)-1 {
			clauses = append(clauses, r.hasNear(c, w.term, fuzziness{distance: 1, swaps: true, prefix: true}))
		}
	}
	return r.combined(either, clauses...)
}
