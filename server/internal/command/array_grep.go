package command

import (
	"errors"
	"fmt"
	"math"
	"regexp/syntax"
	"slices"
	"time"

	"github.com/fakestash/fakestash/internal/regex"
	"github.com/fakestash/fakestash/internal/substring"
	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/glob"
)

const (
	maxPredicates = 250
	maxRegexText  = 2048

	// The regular expressions of one call may take baseRegexSteps, and regexStepsPerByte more for each
	// byte that the call reads. Work in proportion to the array is thus allowed, and a runaway is soon
	// refused.
	baseRegexSteps    = 64 << 20
	regexStepsPerByte = 64

	regexStepTime    = 2 * time.Nanosecond
	stepsBetweenStop = 1 << 16 // how often a search looks whether the server is closing
)

var errRegexTooCostly = errors.New("ERR these regular expressions need more work than fakestash allows " +
	"for the size of the values; use fewer or simpler ones")

// grep is one call of ARGREP.
type grep struct {
	call                    *Call
	predicates              []predicate
	all, noCase, withValues bool
	limit                   int64

	steps, allowed int64
	lowered        []byte
	err            error
}

// predicate is one test of a value.
type predicate struct {
	word, text []byte
	holds      func(value string) bool
}

// ARGREP key start end (EXACT | MATCH | GLOB | RE) text ... [AND | OR] [NOCASE] [WITHVALUES] [LIMIT count]
func argrep(c *Call) error {
	p := c.parse(2)
	start, end := p.grepBound(), p.grepBound()
	g := &grep{call: c, limit: math.MaxInt64, allowed: baseRegexSteps}
	g.parse(&p)
	a, err := c.openArray(&p)
	if err != nil {
		return err
	}
	highest := max(a.Span(), 1) - 1
	if start == highestIndex {
		start = highest
	}
	if end == highestIndex {
		end = highest
	}
	c.Out.Later(c.Out.Array, func() (n int) {
		for index, value := range a.Range(start, end) {
			if g.matches(value) {
				g.write(index, value)
				n++
			}
			if int64(n) == g.limit || g.err != nil {
				break
			}
		}
		return n
	})
	return g.err
}

// highestIndex stands for the bound "+", and is no index.
const highestIndex = math.MaxUint64

func (p *parser) grepBound() uint64 {
	switch {
	case p.flag("-"):
		return 0
	case p.flag("+"):
		return highestIndex
	}
	return p.arrayIndex()
}

func (g *grep) parse(p *parser) {
	for p.more() {
		word := p.rest[0]
		switch {
		case p.option("EXACT", 1), p.option("MATCH", 1), p.option("GLOB", 1), p.option("RE", 1):
			text := p.next()
			if len(g.predicates) == maxPredicates {
				p.fail(fmt.Errorf("ERR too many predicates, maximum is %d", maxPredicates))
			}
			if is(word, "RE") && len(text) > maxRegexText {
				p.fail(fmt.Errorf("ERR regular expression is too long, maximum is %d bytes", maxRegexText))
			}
			g.predicates = append(g.predicates, predicate{word: word, text: text})
		case p.option("LIMIT", 1):
			g.limit = p.arrayLimit()
		case p.setIfFlag("NOCASE", &g.noCase), p.setIfFlag("WITHVALUES", &g.withValues):
		default:
			g.all = p.either("OR", "AND")
		}
	}
	if len(g.predicates) == 0 {
		p.fail(errSyntax)
	}
	for i := 0; i < len(g.predicates) && p.err == nil; i++ {
		p.fail(g.compile(&g.predicates[i]))
	}
}

func (g *grep) compile(p *predicate) error {
	if is(p.word, "RE") {
		return g.compileRegex(p)
	}
	text := dense.View(p.text)
	if g.noCase {
		text = dense.View(appendLower(nil, text))
	}
	switch {
	case is(p.word, "EXACT"):
		p.holds = func(value string) bool { return value == text }
	case is(p.word, "MATCH"):
		p.holds = func(value string) bool { return substring.Index(value, text) >= 0 }
	default:
		pattern, err := glob.Compile(text)
		p.holds = pattern.Match
		return err
	}
	return nil
}

func (g *grep) compileRegex(p *predicate) error {
	if len(p.text) == 0 {
		return errors.New("ERR regular expression is empty")
	}
	flags := syntax.Perl | syntax.DotNL
	if g.noCase {
		flags |= syntax.FoldCase
	}
	pattern, steps, err := regex.Compile(string(p.text), flags)
	if isBackreference(err) {
		return errors.New("ERR regular expression backreferences are not supported")
	}
	if err != nil {
		return fmt.Errorf("ERR invalid regular expression: %w", err)
	}
	spend := g.spend
	p.holds = func(value string) bool { return pattern.Search(value, spend) }
	spend(steps)
	return g.err
}

func isBackreference(err error) bool {
	bad, ok := errors.AsType[*syntax.Error](err)
	return ok && bad.Code == syntax.ErrInvalidEscape && len(bad.Expr) == len(`\1`) && '1' <= bad.Expr[1] && bad.Expr[1] <= '9'
}

// spend counts the steps of regular expressions, and reports whether they may go on.
func (g *grep) spend(steps int) bool {
	g.call.workOn(steps, regexStepTime)
	before := g.steps
	g.steps += int64(steps)
	if g.steps > g.allowed {
		g.err = errRegexTooCostly
	} else if g.steps/stepsBetweenStop != before/stepsBetweenStop {
		g.err = g.call.errIfClosing()
	}
	return g.err == nil
}

func (g *grep) matches(value string) bool {
	g.allowed += regexStepsPerByte * int64(len(value)+1)
	if g.noCase {
		g.lowered = appendLower(g.lowered[:0], value)
		value = dense.View(g.lowered)
	}
	for _, p := range g.predicates {
		if g.err == nil {
			g.err = g.call.errIfClosing()
		}
		g.call.workOn(1, elementTime)
		if !is(p.word, "EXACT") {
			g.call.workOnBytes(len(value))
		}
		if g.err != nil || p.holds(value) != g.all {
			return !g.all
		}
	}
	return g.all
}

func (g *grep) write(index uint64, value string) {
	if g.withValues {
		g.call.writeSlot(index, value)
	} else {
		g.call.writeIndex(index)
	}
}

// appendLower appends text with its ASCII letters in lower case, and every other byte as it is.
func appendLower(to []byte, text string) []byte {
	to = slices.Grow(to, len(text))
	for _, b := range []byte(text) {
		if 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		to = append(to, b)
	}
	return to
}
