package advice

import (
	"cmp"
	"slices"
	"strings"
)

type groupID struct{ topic, shape string }

// group is the cases that make one finding.
type group struct {
	id groupID
	cases
	members []*cases
}

func (g *group) add(members ...*cases) {
	for _, c := range members {
		g.absorb(c)
	}
	g.members = append(g.members, members...)
}

// groupsOf groups the cases of one form, the most serious first.
func groupsOf(f form, found []*cases) []*group {
	byID := map[groupID]*group{}
	var groups []*group
	for _, c := range found {
		id := groupID{topic: c.worst.topic}
		if descriptions[f].by != byTopic {
			id.shape = c.shape
		}
		if byID[id] == nil {
			byID[id] = &group{id: id}
			groups = append(groups, byID[id])
		}
		byID[id].add(c)
	}
	groups = mergeFamilies(groups)
	if descriptions[f].by == byKey {
		for _, g := range groups {
			g.count = g.countKeys()
		}
	}
	slices.SortFunc(groups, bySeverity)
	return groups
}

func (g *group) countKeys() int64 {
	keys := map[uint64]bool{}
	for _, c := range g.members {
		keys[c.worst.keyHash] = true
	}
	return int64(len(keys))
}

// saturated reports whether some of the keys had no record of their own, and so went uncounted.
func (g *group) saturated() bool {
	return slices.ContainsFunc(g.members, func(c *cases) bool { return c.focus != sameKey })
}

// bySeverity puts the more serious of two groups of one form first.
func bySeverity(a, b *group) int {
	return cmp.Or(cmp.Compare(b.worst.figure, a.worst.figure), cmp.Compare(b.count, a.count),
		strings.Compare(a.id.topic, b.id.topic), strings.Compare(a.id.shape, b.id.shape))
}

// minFamily is how many shapes must differ in the same single part before that part counts as an
// id.
const minFamily = 5

// mergeFamilies joins groups such as user:ann:cart and user:bob:cart. Their ids are plain words,
// which can be told from fixed parts only because there are many of them.
func mergeFamilies(groups []*group) []*group {
	for part := 1; ; part++ {
		families := map[groupID][]*group{}
		deeper := false
		for _, g := range groups {
			id := g.id
			if parts := strings.Split(id.shape, ":"); part < len(parts) {
				parts[part] = "*"
				deeper = true
				id.shape = strings.Join(parts, ":")
			}
			families[id] = append(families[id], g)
		}
		if !deeper {
			return groups
		}
		groups = groups[:0]
		for id, relatives := range families {
			if len(relatives) >= minFamily {
				relatives = []*group{merge(id, relatives)}
			}
			groups = append(groups, relatives...)
		}
	}
}

func merge(id groupID, groups []*group) *group {
	all := &group{id: id}
	for _, g := range groups {
		all.add(g.members...)
	}
	return all
}
