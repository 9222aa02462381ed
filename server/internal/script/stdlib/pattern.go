package stdlib

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/fakestash/fakestash/internal/byteset"
	"github.com/fakestash/fakestash/server/internal/script/vm"
)

const (
	maxCaptures = 32
	maxPattern  = 1 << 16 // also bounds the matcher's recursion
)

// escapes holds the set that each byte stands for after a %.
var escapes = func() (sets [256]byteset.Set) {
	for c := range sets {
		sets[c].Add(byte(c), byte(c))
	}
	for class, ranges := range map[byte]string{
		'a': "AZaz", 'c': "\x00\x1f\x7f\x7f", 'd': "09", 'l': "az", 'p': "!/:@[`{~",
		's': "\t\r  ", 'u': "AZ", 'w': "09AZaz", 'x': "09AFaf", 'z': "\x00\x00",
	} {
		var set byteset.Set
		for i := 0; i < len(ranges); i += 2 {
			set.Add(ranges[i], ranges[i+1])
		}
		sets[class], sets[class-'a'+'A'] = set, set.Inverse()
	}
	return sets
}()

// element is one part of a pattern. Its kind is the character that marks it: one
// of * + - ? for a repeated set, ( ) $ b or f, '1' for a back reference, or 0
// for one byte of a set.
type element struct {
	kind        byte
	open, close byte // of %b
	capture     int
	set         byteset.Set
}

type capture struct {
	start, end int
	position   bool
}

// matcher matches a Lua pattern by backtracking, and charges for every attempt.
type matcher struct {
	L          *lua.LState
	subject    string
	anchored   bool
	elements   []element
	captures   []capture
	start, end int // of the latest match
}

func newMatcher(ls *lua.LState, subject, pattern string, mayAnchor bool) *matcher {
	if len(pattern) > maxPattern {
		vm.Raise(ls, "pattern too complex")
	}
	vm.Charge(ls, 10+2*len(pattern))
	m := &matcher{L: ls, subject: subject, elements: make([]element, 0, len(pattern))}
	if mayAnchor {
		pattern, m.anchored = strings.CutPrefix(pattern, "^")
	}
	var open []int
	for pattern != "" {
		e, rest := m.parse(pattern)
		pattern = rest
		switch e.kind {
		case '(':
			e.capture = len(m.captures)
			if e.capture == maxCaptures {
				vm.Raise(ls, "too many captures")
			}
			open = append(open, e.capture)
			m.captures = append(m.captures, capture{position: strings.HasPrefix(pattern, ")")})
		case ')':
			if len(open) == 0 {
				vm.Raise(ls, "invalid pattern capture")
			}
			e.capture, open = open[len(open)-1], open[:len(open)-1]
		case '1':
			if e.capture < 0 || e.capture >= len(m.captures) || slices.Contains(open, e.capture) {
				vm.Raise(ls, "invalid capture index")
			}
		}
		m.elements = append(m.elements, e)
	}
	if len(open) > 0 {
		vm.Raise(ls, "unfinished capture")
	}
	return m
}

// parse returns the first element of p, and the rest.
func (m *matcher) parse(p string) (e element, rest string) {
	switch {
	case p[0] == '(' || p[0] == ')' || p == "$":
		return element{kind: p[0]}, p[1:]
	case p == "%":
		vm.Raise(m.L, "malformed pattern (ends with '%s')", p)
	case strings.HasPrefix(p, "%b"):
		if len(p) < 4 {
			vm.Raise(m.L, "unbalanced pattern")
		}
		return element{kind: 'b', open: p[2], close: p[3]}, p[4:]
	case strings.HasPrefix(p, "%f"):
		if !strings.HasPrefix(p, "%f[") {
			vm.Raise(m.L, "missing '[' after '%s' in pattern", p[:2])
		}
		e.kind = 'f'
		e.set, rest = m.parseSet(p[3:])
		return e, rest
	case p[0] == '%' && escapes['d'].Has(p[1]):
		return element{kind: '1', capture: int(p[1]) - '1'}, p[2:]
	case p[0] == '%':
		e.set, rest = escapes[p[1]], p[2:]
	case p[0] == '[':
		e.set, rest = m.parseSet(p[1:])
	case p[0] == '.':
		e.set, rest = e.set.Inverse(), p[1:]
	default:
		e.set.Add(p[0], p[0])
		rest = p[1:]
	}
	if rest != "" && strings.IndexByte("*+-?", rest[0]) >= 0 {
		e.kind, rest = rest[0], rest[1:]
	}
	return e, rest
}

// parseSet reads what follows a [.
func (m *matcher) parseSet(p string) (set byteset.Set, rest string) {
	p, inverted := strings.CutPrefix(p, "^")
	for first := true; first || p[0] != ']'; first = false {
		switch {
		case len(p) < 2 || len(p) == 2 && p[0] == '%':
			vm.Raise(m.L, "malformed pattern (missing ']')")
		case p[0] == '%':
			set.Merge(escapes[p[1]])
			p = p[2:]
		case len(p) > 3 && p[1] == '-' && p[2] != ']':
			set.Add(p[0], p[2])
			p = p[3:]
		default:
			set.Add(p[0], p[0])
			p = p[1:]
		}
	}
	if inverted {
		set = set.Inverse()
	}
	return set, p[1:]
}

// search finds the first match at or after an offset.
func (m *matcher) search(from int) bool {
	for m.start = from; m.start <= len(m.subject); m.start++ {
		matched := m.try(m.elements, m.start)
		if matched || m.anchored {
			return matched
		}
	}
	return false
}

// following returns the offset from which to search for the next match.
func (m *matcher) following() int { return max(m.end, m.start+1) }

func (m *matcher) try(elements []element, at int) bool {
	s := m.subject
	for i := range elements {
		vm.Charge(m.L, 1)
		switch e := &elements[i]; e.kind {
		case 0:
			if at == len(s) || !e.set.Has(s[at]) {
				return false
			}
			at++
		case '(':
			m.captures[e.capture].start = at
		case ')':
			m.captures[e.capture].end = at
		case '$':
			if at != len(s) {
				return false
			}
		case 'f':
			if e.set.Has(m.byteAt(at-1)) || !e.set.Has(m.byteAt(at)) {
				return false
			}
		case 'b':
			at = m.balance(e, at)
			if at < 0 {
				return false
			}
		case '1':
			c := m.captures[e.capture]
			vm.Charge(m.L, (c.end-c.start)/vm.BytesPerStep)
			if c.position || !strings.HasPrefix(s[at:], s[c.start:c.end]) {
				return false
			}
			at += c.end - c.start
		default:
			return m.repeat(e, elements[i+1:], at)
		}
	}
	m.end = at
	return true
}

// repeat tries the rest of the pattern after each number of repetitions of e.
func (m *matcher) repeat(e *element, rest []element, at int) bool {
	s := m.subject
	if e.kind == '-' {
		for ; !m.try(rest, at); at++ {
			if at == len(s) || !e.set.Has(s[at]) {
				return false
			}
		}
		return true
	}
	end := at
	for end < len(s) && e.set.Has(s[end]) && (e.kind != '?' || end == at) {
		end++
	}
	vm.Charge(m.L, (end-at)/16)
	if e.kind == '+' {
		at++
	}
	for ; end >= at; end-- {
		if m.try(rest, end) {
			return true
		}
	}
	return false
}

// balance returns the offset after a balanced pair that starts at an offset, or -1.
func (m *matcher) balance(e *element, at int) int {
	if at == len(m.subject) || m.subject[at] != e.open {
		return -1
	}
	depth := 1
	end := at + 1
	for ; depth > 0 && end < len(m.subject); end++ {
		switch m.subject[end] {
		case e.close:
			depth--
		case e.open:
			depth++
		}
	}
	vm.Charge(m.L, (end-at)/16)
	if depth > 0 {
		return -1
	}
	return end
}

func (m *matcher) byteAt(i int) byte {
	if i < 0 || i == len(m.subject) {
		return 0
	}
	return m.subject[i]
}

// capture returns a capture of the latest match. Without captures, the first is the whole match.
func (m *matcher) capture(i int) lua.LValue {
	c := capture{start: m.start, end: m.end}
	if i < len(m.captures) {
		c = m.captures[i]
	} else if i > 0 {
		vm.Raise(m.L, "invalid capture index")
	}
	vm.Charge(m.L, 2)
	if c.position {
		return lua.LNumber(c.start + 1)
	}
	return lua.LString(m.subject[c.start:c.end])
}

// pushCaptures pushes every capture, and at least the given number.
func (m *matcher) pushCaptures(least int) int {
	n := max(len(m.captures), least)
	for i := range n {
		m.L.Push(m.capture(i))
	}
	return n
}
