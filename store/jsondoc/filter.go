package jsondoc

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

const (
	maxPatternText = 1024   // bytes
	maxPatternSize = 10_000 // instructions

	// usualPatternSize is the most instructions that a document's share of the steps
	// pays for, so that a runaway is refused as soon in a big document as in a small one.
	usualPatternSize = 256
)

// holds reports whether n passes a test. A path alone tests that it matches.
func (j *Job) holds(t *term, n *Node) bool {
	if !j.spend(1) {
		return false
	}
	switch t.op {
	case "!":
		return !j.holds(t.left, n)
	case "&&":
		return j.holds(t.left, n) && j.holds(t.right, n)
	case "||":
		return j.holds(t.left, n) || j.holds(t.right, n)
	case "!=":
		return !j.anyPair("==", t, n)
	case "":
		if t.constant != nil {
			return t.constant.typ == Boolean && t.constant.Bool()
		}
		base := len(j.found)
		matched := len(j.push(t, n)) > 0
		j.found = j.found[:base]
		return matched
	}
	return j.anyPair(t.op, t, n)
}

// push puts the values of an operand on top of j.found, and returns them.
func (j *Job) push(t *term, n *Node) []Match {
	base := len(j.found)
	switch {
	case t.constant != nil:
		j.found = append(j.found, Match{Node: t.constant})
	case t.op != "":
		result := &Node{value: newBoolean(j.holds(t, n))}
		j.found = append(j.found, Match{Node: result})
	case t.absolute:
		j.walk(Match{Node: j.root}, t.steps)
	default:
		j.walk(Match{Node: n}, t.steps)
	}
	return j.found[base:]
}

// anyPair reports whether op holds for some value of each of t's operands.
func (j *Job) anyPair(op string, t *term, n *Node) bool {
	defer func(base int) { j.found = j.found[:base] }(len(j.found))
	left, right := j.push(t.left, n), j.push(t.right, n)
	for _, a := range left {
		for _, b := range right {
			if !j.spend(1) || j.compare(op, a.Node, b.Node) {
				return j.err == nil
			}
		}
	}
	return false
}

func (j *Job) compare(op string, a, b *Node) bool {
	var order int
	switch texts := a.typ == String && b.typ == String; {
	case op == "=~":
		return texts && j.search(a.text, b.text)
	case op != "==" && texts:
		j.spend(min(len(a.text), len(b.text)) / 64)
		order = strings.Compare(a.text, b.text)
	case op != "==" && a.typ.Numeric() && b.typ.Numeric():
		order = compareNumbers(a, b)
	default:
		return strings.HasSuffix(op, "=") && j.equal(a, b)
	}
	return order < 0 && op[0] == '<' || order > 0 && op[0] == '>' || order == 0 && strings.HasSuffix(op, "=")
}

type pattern struct {
	*regexp.Regexp
	size int
}

// search reports whether a regular expression matches somewhere in text.
func (j *Job) search(text, source string) bool {
	p, ok := j.patterns[source]
	if !ok {
		var err error
		if p, err = compilePattern(source); err != nil {
			j.Fail(fmt.Errorf("ERR invalid regular expression in JSON path: %w", err))
			return false
		}
		if j.patterns == nil {
			j.patterns = map[string]pattern{}
		}
		j.patterns[source] = p
		j.spend(2048*len(source) + 16*p.size) // folding the case of one wide class takes milliseconds
	}
	if j.unusual += int64(len(text)+1) * int64(max(p.size-usualPatternSize, 0)) / 8; j.unusual > baseSteps {
		j.Fail(errTooCostly)
	}
	return j.spend(8+len(source)/64+(len(text)+1)*p.size/8) && p.MatchString(text)
}

func compilePattern(source string) (pattern, error) {
	if len(source) > maxPatternText {
		return pattern{}, fmt.Errorf("it is longer than %d bytes", maxPatternText)
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return pattern{}, err
	}
	size := patternSize(tree)
	if size > maxPatternSize {
		return pattern{}, errors.New("it repeats too much")
	}
	re, err := regexp.Compile(source)
	return pattern{re, size}, err
}

// patternSize estimates the instructions that a regular expression compiles to.
func patternSize(re *syntax.Regexp) int {
	size := 1
	if re.Op == syntax.OpLiteral {
		size = len(re.Rune)
	}
	for _, sub := range re.Sub {
		size += patternSize(sub)
	}
	return size * max(re.Min, re.Max, 1)
}
