package search

// This file reads the boolean structure of a filter, and operators.go what it says of one field.

import (
	"strconv"
	"strings"

	"github.com/fakestash/fakestash/store/jsondoc"
)

// parse reads the JSON object that a request's argument holds.
func (r *request) parse(what string, data []byte) jsondoc.Node {
	node, err := parseJSON(data)
	switch {
	case err != nil:
		r.failf("Invalid JSON in the %s: %s", what, strings.TrimPrefix(err.Error(), "ERR "))
	case node.Type() != jsondoc.Object:
		r.failf("The %s must be a JSON object", what)
	}
	return node
}

// addClauses counts parts of the filter, and reports whether to go on.
func (r *request) addClauses(n int) bool {
	r.clauses += n
	if r.clauses > maxClauses && r.err == nil {
		r.err = tooMany("conditions, values and words in a filter", maxClauses)
	}
	return r.err == nil
}

func (r *request) within(depth int) bool {
	if depth > maxDepth {
		r.fail(tooMany("levels of nesting", maxDepth))
	}
	return r.err == nil
}

// boolean collects the clauses of one object.
type boolean struct {
	must, should, mustNot []clause
	boost                 float64
}

// filter reads an object whose members are fields and boolean operators.
func (r *request) filter(object jsondoc.Node, depth int) clause {
	if object.Type() != jsondoc.Object {
		r.failf("A query must be a JSON object")
	}
	if !r.within(depth) || !r.addClauses(1) {
		return nothing
	}
	if object.Len() == 0 {
		return r.everything(1)
	}
	_, hasAnd := member(object, "$and")
	if _, hasOr := member(object, "$or"); hasAnd && hasOr {
		r.failf("$and and $or cannot be used on the same nested level")
	}
	b := boolean{boost: r.boostOf(object)}
	for name, node := range object.Children() {
		if r.err != nil {
			break
		}
		r.addMember(&b, name, node, depth)
	}
	return r.finish(b)
}

// boostOf returns the factor that an object's $boost gives to its other members.
func (r *request) boostOf(object jsondoc.Node) float64 {
	node, ok := member(object, "$boost")
	if !ok || node.Type() == jsondoc.Object {
		return 1
	}
	if object.Len() == 1 {
		r.failf("$boost needs another key in its object")
	}
	return r.numberIn(node, "$boost")
}

func (r *request) numberIn(node jsondoc.Node, what string) float64 {
	if !node.Type().Numeric() {
		r.failf("%s must be a number", what)
		return 0
	}
	f, _ := strconv.ParseFloat(node.Text(), 64) // it has been parsed before
	return f
}

func (r *request) addMember(b *boolean, name string, node jsondoc.Node, depth int) {
	switch name {
	case "$must", "$and":
		b.must = append(b.must, r.group(name, node, depth+1)...)
	case "$should", "$or":
		b.should = append(b.should, r.group(name, node, depth+1)...)
	case "$mustNot":
		r.excluded++
		b.mustNot = append(b.mustNot, r.group(name, node, depth+1)...)
		r.excluded--
	case "$boost":
		if node.Type() == jsondoc.Object {
			inner, _ := member(node, "query")
			factor, _ := member(node, "value")
			b.must = append(b.must, boosted(r.filter(inner, depth+1), r.numberIn(factor, "The value of $boost")))
		}
	case "$standard", "$ann", "$rrf":
		r.failf("Retriever %s cannot be used inside a query", name)
	default:
		b.must = append(b.must, r.condition(name, node))
	}
}

// group reads the operand of a boolean operator: each element of an array, or each member of an object.
func (r *request) group(operator string, operand jsondoc.Node, depth int) (clauses []clause) {
	isArray := operand.Type() == jsondoc.Array
	if !isArray && operand.Type() != jsondoc.Object || operand.Len() == 0 {
		r.failf("%s must be a non-empty array or object", operator)
	}
	if !r.within(depth) {
		return nil
	}
	boost := r.boostOf(operand)
	for name, node := range operand.Children() {
		switch {
		case r.err != nil:
			return nil
		case isArray:
			clauses = append(clauses, r.filter(node, depth))
		case name != "$boost" || node.Type() == jsondoc.Object:
			b := boolean{boost: boost}
			r.addMember(&b, name, node, depth)
			clauses = append(clauses, r.finish(b))
		}
	}
	return clauses
}

// finish joins an object's clauses. Beside a required one, the optional ones only add score.
func (r *request) finish(b boolean) clause {
	c := r.combined(either, b.should...)
	switch {
	case len(b.must) > 0 && len(b.should) > 0:
		c = r.joined(r.combined(both, b.must...), preferred, c)
	case len(b.must) > 0:
		c = r.combined(both, b.must...)
	case len(b.should) == 0:
		c = r.everything(0)
	}
	if len(b.mustNot) > 0 {
		c = r.joined(c, without, r.combined(either, b.mustNot...))
	}
	return boosted(c, b.boost)
}
