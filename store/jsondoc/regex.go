package jsondoc

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

const (
	maxPatternText = 1024   // bytes
	maxPatternSize = 10_000 // instructions
)

// pattern is a regular expression, with the state of a search. Package regexp can be
// neither stopped nor asked what a search cost, and its worst case is a hundred times
// the usual one. So a job runs the compiled program itself, and pays for each instruction.
type pattern struct {
	prog     *syntax.Prog
	prefix   string // of every match
	anchored bool   // a match starts where the text does

	round   int   // counts the positions that have been tried
	reached []int // the round in which each instruction last ran
	todo    []uint32
	waiting []uint32 // for the next position
}

// search reports whether a regular expression matches somewhere in text.
func (j *Job) search(text, source string) bool {
	p := j.pattern(source)
	if p == nil || !j.spend(4+(len(source)+len(text))/64) {
		return false
	}
	p.waiting = p.waiting[:0]
	for at, before := 0, rune(-1); ; {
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
		if !j.spend(steps) || matched || size == 0 {
			return matched
		}
		at, before = at+size, r
	}
}

// advance runs the waiting threads, and a new one, at the position between two runes, either of which may be -1 for none.
func (p *pattern) advance(before, r rune) (matched bool, steps int) {
	p.round++
	todo, waiting := append(p.waiting, uint32(p.prog.Start)), p.todo[:0] //nolint:gocritic // the two buffers change places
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

// pattern compiles a regular expression, once for the job. It returns nil if the job has failed.
func (j *Job) pattern(source string) *pattern {
	if p, ok := j.patterns[source]; ok {
		return p
	}
	prog, err := compile(source)
	if err != nil {
		j.Fail(fmt.Errorf("ERR invalid regular expression in JSON path: %w", err))
		return nil
	}
	p := &pattern{prog: prog, anchored: prog.StartCond()&syntax.EmptyBeginText != 0, reached: make([]int, len(prog.Inst))}
	p.prefix, _ = prog.Prefix()
	if j.patterns == nil {
		j.patterns = map[string]*pattern{}
	}
	j.patterns[source] = p
	j.spend(2048*len(source) + 16*len(prog.Inst)) // folding the case of one wide class takes milliseconds
	return p
}

func compile(source string) (*syntax.Prog, error) {
	if len(source) > maxPatternText {
		return nil, fmt.Errorf("it is longer than %d bytes", maxPatternText)
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	if patternSize(tree) > maxPatternSize {
		return nil, errors.New("it repeats too much")
	}
	return syntax.Compile(tree.Simplify())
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
