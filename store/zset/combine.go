package zset

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/fakestash/fakestash/store/dense"
)

// Source is one input of a union, intersection or difference: a sorted set's
// table, or a plain set's, whose members all score 1. With neither it is empty.
type Source struct {
	Sorted *dense.Table[float64]
	Plain  *dense.Table[struct{}]
	Weight float64
}

func (s Source) len() int {
	switch {
	case s.Sorted != nil:
		return s.Sorted.Len()
	case s.Plain != nil:
		return s.Plain.Len()
	}
	return 0
}

// at returns the element at a position, with its score weighted.
func (s Source) at(pos int) Element {
	if s.Sorted == nil {
		return Element{s.Weight, s.Plain.Items()[pos].Key}
	}
	item := s.Sorted.Items()[pos]
	return Element{item.Value * s.Weight, item.Key}
}

// position returns where a member is in a source that is not empty, or -1.
func (s Source) position(member string) int {
	if s.Sorted == nil {
		return s.Plain.Position(member)
	}
	return s.Sorted.Position(member)
}

// Aggregate is how the scores that a member has in several sources become one.
type Aggregate uint8

// The aggregates.
const (
	Sum Aggregate = iota
	Min
	Max
)

func (a Aggregate) apply(total, score float64) float64 {
	switch {
	case a == Sum:
		return zeroIfNaN(total + score)
	case a == Min && score < total, a == Max && score > total:
		return score
	}
	return total
}

// zeroIfNaN gives a score to inf - inf and to 0 * inf.
func zeroIfNaN(score float64) float64 {
	if math.IsNaN(score) {
		return 0
	}
	return score
}

// smallestFirst also fixes the order of additions, and so their rounding, to Redis's.
func smallestFirst(sources []Source) {
	slices.SortStableFunc(sources, func(a, b Source) int { return cmp.Compare(a.len(), b.len()) })
}

// fold merges the mentions of one set after its first few, so that naming a big
// set many times costs nothing. Only then can a sum be rounded unlike Redis's.
func fold(sources []Source, a Aggregate) (folded []Source) {
	const few = 16
	if len(sources) <= few {
		return sources
	}
	mentions := map[Source][]int{}
	for _, s := range sources {
		table := Source{Sorted: s.Sorted, Plain: s.Plain}
		switch at := mentions[table]; {
		case len(at) < few:
			mentions[table] = append(at, len(folded))
			folded = append(folded, s)
		case a == Sum:
			folded[at[few-1]].Weight += s.Weight
		default: // only the extreme weights can win
			x, y := &folded[at[few-2]].Weight, &folded[at[few-1]].Weight
			*x, *y = min(*x, *y, s.Weight), max(*x, *y, s.Weight)
		}
	}
	return folded
}

// Union returns the members of any source, in no order. It reorders sources.
func Union(sources []Source, a Aggregate) []Element {
	sources = fold(sources, a)
	smallestFirst(sources)
	var totals dense.Table[float64]
	totals.Grow(sources[len(sources)-1].len())
	for _, source := range sources {
		for pos := range source.len() {
			e := source.at(pos)
			total, added := totals.Ensure(e.Member)
			if added {
				total.Value = zeroIfNaN(e.Score)
			} else {
				total.Value = a.apply(total.Value, zeroIfNaN(e.Score))
			}
		}
	}
	return elementsOf(&totals)
}

func elementsOf(scores *dense.Table[float64]) []Element {
	elements := make([]Element, scores.Len())
	for i, item := range scores.Items() {
		elements[i] = Element{item.Value, item.Key}
	}
	return elements
}

// Intersection yields the members of every source, in no order, and works only as
// far as its result is read. It reorders sources.
func Intersection(sources []Source, a Aggregate) iter.Seq[Element] {
	sources = fold(sources, a)
	return func(yield func(Element) bool) {
		smallestFirst(sources)
	members:
		for pos := range sources[0].len() {
			e := sources[0].at(pos)
			e.Score = zeroIfNaN(e.Score)
			for _, other := range sources[1:] {
				found := other.position(e.Member)
				if found < 0 {
					continue members
				}
				e.Score = a.apply(e.Score, other.at(found).Score)
			}
			if !yield(e) {
				return
			}
		}
	}
}

// Difference returns the members that only the first source has, in no order.
// Each further source costs the smaller of its size and the first's.
func Difference(sources []Source) (elements []Element) {
	sources = fold(sources, Sum)
	first := sources[0]
	shared := make([]bool, first.len())
	lookupCost := 0 // of looking up every member of the first source in another
	for pos := range shared {
		lookupCost += 1 + len(first.at(pos).Member)/256 // a long member takes long to hash
	}
	for _, other := range sources[1:] {
		if other.len() >= lookupCost {
			for pos := range shared {
				shared[pos] = shared[pos] || other.position(first.at(pos).Member) >= 0
			}
			continue
		}
		for pos := range other.len() {
			if found := first.position(other.at(pos).Member); found >= 0 {
				shared[found] = true
			}
		}
	}
	for pos := range shared {
		if !shared[pos] {
			elements = append(elements, first.at(pos))
		}
	}
	return elements
}
