package jsondoc

import "github.com/ohler55/ojg/jp"

// Match is a value that a path selected.
type Match struct {
	*Node
	place pick // in its parent
}

// Find returns what a path selects. Recursive descent gives deeper matches
// first, as Upstash does. A value can be matched more than once.
func (j *Job) Find(d *Doc, p Path) []Match { return j.find(d, p.steps) }

// FindOnce is Find for a change: it gives each value once.
func (j *Job) FindOnce(d *Doc, p Path) []Match { return distinct(j.Find(d, p)) }

func (j *Job) find(d *Doc, steps []step) []Match {
	j.admit(d)
	j.root, j.found, j.maxMatches = &d.root, nil, d.Len()+baseMatches
	j.walk(Match{Node: j.root}, steps)
	if j.err != nil {
		return nil
	}
	return j.found
}

func distinct(matches []Match) []Match {
	if len(matches) < 2 {
		return matches
	}
	seen := make(map[*Node]bool, len(matches))
	kept := matches[:0]
	for _, m := range matches {
		if !seen[m.Node] {
			seen[m.Node], kept = true, append(kept, m)
		}
	}
	return kept
}

// walk appends to j.found what the steps select from m, and reports whether the job may go on.
func (j *Job) walk(m Match, steps []step) bool {
	switch {
	case !j.spend(1):
	case len(steps) > 0:
		j.step(m.Node, &steps[0], steps[1:])
	case len(j.found) >= j.maxMatches:
		j.Fail(errTooCostly)
	default:
		j.found = append(j.found, m)
	}
	return j.err == nil
}

func (j *Job) step(n *Node, s *step, rest []step) {
	if n.typ != Array && n.typ != Object {
		return
	}
	if s.descend {
		for _, child := range n.Children() {
			if !j.spend(1) {
				return
			}
			j.step(child, s, rest)
		}
	}
	switch {
	case s.picks != nil:
		for _, p := range s.picks {
			if child := p.from(n); !j.spend(1+len(p.name)/64) || child != nil && !j.walk(Match{child, p}, rest) {
				return
			}
		}
	case s.slice != nil:
		if n.typ == Array {
			j.slice(n.body.elements, s.slice, rest)
		}
	default:
		i := 0
		for name, child := range n.Children() {
			if s.filter == nil || j.holds(s.filter, child) {
				j.walk(Match{child, pick{n.typ == Object, name, i}}, rest)
			}
			if i++; j.err != nil {
				return
			}
		}
	}
}

// from returns the child of n that p picks, or nil.
func (p pick) from(n *Node) *Node {
	if p.named {
		if m := n.member(p.name); m != nil {
			return &m.node
		}
	} else if i := fromEnd(p.index, n.Len()); n.typ == Array && 0 <= i && i < n.Len() {
		return n.body.elements[i]
	}
	return nil
}

// slice follows RFC 9535, section 2.3.4.
func (j *Job) slice(elements []*Node, s *jp.Slice, rest []step) {
	n, stride := len(elements), 1
	if s[2] != jp.SliceNotSet {
		stride = min(max(s[2], -n), n)
	}
	start, end := 0, n
	if stride < 0 {
		start, end = n-1, -1
	}
	low, high := min(start, end), max(start, end)
	if s[0] != jp.SliceNotSet {
		start = min(max(fromEnd(s[0], n), low), high)
	}
	if s[1] != jp.SliceNotSet {
		end = min(max(fromEnd(s[1], n), low), high)
	}
	for i := start; stride > 0 && i < end || stride < 0 && i > end; i += stride {
		if !j.walk(Match{elements[i], pick{index: i}}, rest) {
			return
		}
	}
}

// fromEnd resolves an index that counts from the end if it is negative.
func fromEnd(index, length int) int {
	if index < 0 {
		return index + length
	}
	return index
}

// Index returns the first index of v in an array, from start up to stop, or -1.
// A stop of 0 is the end.
func (j *Job) Index(array, v *Node, start, stop int) int {
	n := array.Len()
	if stop == 0 {
		stop = n
	}
	for i := max(fromEnd(start, n), 0); i < min(fromEnd(stop, n), n) && j.err == nil; i++ {
		if j.equal(array.body.elements[i], v) {
			return i
		}
	}
	return -1
}

// equal compares two values. The order of members does not count.
func (j *Job) equal(a, b *Node) bool {
	if !j.spend(1) || a.typ != b.typ || a.bits != b.bits || a.Len() != b.Len() {
		return false
	}
	i := 0
	for name, child := range a.Children() {
		other := pick{a.typ == Object, name, i}.from(b)
		if other == nil || !j.Visit(name) || !j.equal(child, other) {
			return false
		}
		i++
	}
	return j.spend(len(a.text)/64) && a.text == b.text
}
