package set

import (
	"cmp"
	"iter"
	"slices"
)

// Operation yields each member of a combination of one or more sets once. It
// works only as far as its result is read.
type Operation func(sets []*Set) iter.Seq[string]

// Intersection yields the members that are in every set.
func Intersection(sets []*Set) iter.Seq[string] {
	sets = distinct(sets)
	slices.SortStableFunc(sets, func(a, b *Set) int { return cmp.Compare(a.Len(), b.Len()) })
	return sets[0].filter(func(member string) bool {
		return !slices.ContainsFunc(sets[1:], func(s *Set) bool { return !s.Has(member) })
	})
}

// Union yields the members that are in any set.
func Union(sets []*Set) iter.Seq[string] {
	sets = distinct(sets)
	return func(yield func(string) bool) {
		// seen needs neither the members of the first set, which can be asked itself,
		// nor those of the last, after which nothing is looked up.
		var seen Set
		for i, s := range sets {
			for _, item := range s.members.Items() {
				if i > 0 && (sets[0].Has(item.Key) || seen.Has(item.Key)) {
					continue
				}
				if i > 0 && i < len(sets)-1 {
					seen.keep(item.Key)
				}
				if !yield(item.Key) {
					return
				}
			}
		}
	}
}

// Difference yields the members of the first set that are in no other.
func Difference(sets []*Set) iter.Seq[string] {
	// A set much smaller than the first is cheaper to merge than to ask about each member.
	var (
		small  Set
		others = []*Set{&small}
	)
	for _, s := range distinct(sets[1:]) {
		if s.Len() >= sets[0].Len()/4 && s.Size() >= sets[0].Size()/64 && s.Len() > 0 {
			others = append(others, s)
			continue
		}
		for _, item := range s.members.Items() {
			if !small.Has(item.Key) {
				small.keep(item.Key)
			}
		}
	}
	return sets[0].filter(func(member string) bool {
		return !slices.ContainsFunc(others, func(s *Set) bool { return s.Has(member) })
	})
}

func (s *Set) filter(wanted func(member string) bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, item := range s.members.Items() {
			if wanted(item.Key) && !yield(item.Key) {
				return
			}
		}
	}
}

// distinct returns a copy without repeats, so that naming a big set many times costs nothing.
func distinct(sets []*Set) []*Set {
	seen := make(map[*Set]bool)
	return slices.DeleteFunc(slices.Clone(sets), func(s *Set) bool {
		repeat := seen[s]
		seen[s] = true
		return repeat
	})
}
