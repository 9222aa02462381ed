// Package regex searches with Go's regular expressions, at a cost that the caller sees.
//
// Package regexp can be neither stopped nor asked what a search cost, and its worst case is
// a hundred times the usual one. So this runs the compiled program itself, and counts each
// instruction as a step.
package regex

import (
	"errors"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

const maxInstructions = 10_000

// Pattern is a regular expression, with the state of a search. It serves one goroutine.
type Pattern struct {
	prog     *syntax.Prog
	prefix   string // the text with which every match starts
	anchored bool   // a match starts where the text does

	round   int   // counts the positions that have been tried
	reached []int // the round in which each instruction last ran
	todo    []uint32
	waiting []uint32 // for the next position
}

// Compile compiles a regular expression, whose length the caller has bounded. It
// also returns the steps that this may have taken.
func Compile(source string, flags syntax.Flags) (p *Pattern, steps int, err error) {
	tree, err := syntax.Parse(source, flags)
	if err != nil {
		return nil, 0, err
	}
	if Size(tree) > maxInstructions {
		return nil, 0, errors.New("it repeats too much")
	}
	prog, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, 0, err
	}
	p = &Pattern{prog: prog, anchored: prog.StartCond()&syntax.EmptyBeginText != 0, reached: make([]int, len(prog.Inst))}
	p.prefix, _ = prog.Prefix()
	return p, 2048*len(source) + 16*len(prog.Inst), nil // folding the case of one wide class takes milliseconds
}

// Search reports whether the pattern matches somewhere in text. It tells spend of
// its steps as it goes, and gives up once spend returns false.
func (p *Pattern) Search(text string, spend func(steps int) bool) bool {
	p.waiting = p.waiting[:0]
	at, before := 0, rune(-1)
	for {
		if len(p.waiting) == 0 {
			skipped := strings.Index(text[at:], p.prefix)
			if skipped < 0 || p.anchored && at > 0 {
				return false
			}
			if skipped > 0 {
				at += skipped
				before, _ = utf8.DecodeLastRuneInString(text[:at])
			}
		}
		r, size := utf8.DecodeRuneInString(text[at:])
		if size == 0 {
			r = -1
		}
		matched, steps := p.advance(before, r)
		allowed := spend(steps)
		if !allowed || matched || size == 0 {
			return matched
		}
		at, before = at+size, r
	}
}

// advance runs the waiting threads, and a new one, at the position between two runes, either of which may be -1 for none.
// It touches only what one goroutine owns, and under the race detector its checks would take most of a search.
//
//go:norace
func (p *Pattern) advance(before, r rune) (matched bool, steps int) {
	p.round++
	todo, waiting := p.waiting, p.todo[:0] // the two buffers change places
	todo = append(todo, uint32(p.prog.Start))
	for steps = 1; len(todo) > 0 && !matched; steps++ {
		pc := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if p.reached[pc] == p.round {
			continue
		}
		p.reached[pc] = p.round
		switch inst := &p.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			matched = true
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^syntax.EmptyOpContext(before, r) == 0 {
				todo = append(todo, inst.Out)
			}
		default:
			if len(inst.Rune) > 8 || r >= utf8.RuneSelf {
				steps += 4 // for a search in a wide class, or among the cases of a letter
			}
			if inst.MatchRune(r) {
				waiting = append(waiting, inst.Out)
			}
		}
	}
	p.todo, p.waiting = todo, waiting
	return matched, steps
}

// Size estimates the instructions that a regular expression compiles to.
func Size(re *syntax.Regexp) int {
	size := 1
	if re.Op == syntax.OpLiteral {
		size = len(re.Rune)
	}
	for _, sub := range re.Sub {
		size += Size(sub)
	}
	return size * max(re.Min, re.Max, 1)
}
