// Package ranked provides the counted B-tree under sorted sets, arrays, the deadlines of
// hash fields and the names of a stream's groups.
// It finds an entry's rank, and a rank's entry, in O(log n).
//
// It has one type of entry, so comparisons are inlined and importers compile nothing again.
package ranked

import (
	"iter"
	"slices"
	"sort"
	"unsafe"
)

const (
	// A node splits when it reaches width entries, which fill one of the allocator's size classes.
	width = 42
	// A node that a removal leaves with fewer entries joins its neighbour, or takes some from it.
	fewest = width * 2 / 5
)

// Entry is what a tree holds. Entries are ordered by Key, and then by Text.
type Entry struct {
	Key  uint64
	Text string
}

// Tree is a set of entries in order. The zero Tree is empty and ready. Reads do not modify it.
type Tree struct{ root node }

// A leaf holds entries. An inner node holds its children, and the first entry under
// each. All leaves are equally deep, and only the root has fewer than two entries.
type node struct {
	count    int // of the entries in the leaves
	entries  []Entry
	children []node // nil in a leaf
}

// Build returns a tree of distinct entries that are in order, in linear time.
func Build(entries []Entry) Tree {
	level := group(entries, nil)
	for len(level) > 1 {
		firsts := make([]Entry, len(level))
		for i := range level {
			firsts[i] = level[i].entries[0]
		}
		level = group(firsts, level)
	}
	return Tree{level[0]}
}

// group deals entries, and their children if they have any, evenly into nodes.
func group(entries []Entry, children []node) []node {
	const most = width * 7 / 8 // so that the next insertions do not all split a node
	nodes := make([]node, max(1, (len(entries)+most-1)/most))
	for i := range nodes {
		from, to := i*len(entries)/len(nodes), (i+1)*len(entries)/len(nodes)
		room := width
		if len(nodes) == 1 {
			room = to
		}
		nodes[i].entries = append(make([]Entry, 0, room), entries[from:to]...)
		if children != nil {
			nodes[i].children = slices.Clone(children[from:to])
		}
		nodes[i].recount()
	}
	return nodes
}

// Clone returns a copy that can change by itself.
func (t *Tree) Clone() Tree { return Tree{t.root.clone()} }

func (n *node) clone() node {
	clone := node{n.count, append(make([]Entry, 0, cap(n.entries)), n.entries...), slices.Clone(n.children)}
	for i := range n.children {
		clone.children[i] = n.children[i].clone()
	}
	return clone
}

// Len returns the number of entries.
func (t *Tree) Len() int { return t.root.count }

// Memory estimates the bytes of heap that the nodes take, without the bytes of the
// texts. It takes no account of how the tree came to be.
func (t *Tree) Memory() int64 {
	entries := int64(t.Len()) * int64(unsafe.Sizeof(Entry{}))
	if t.Len() < width {
		return entries * 4 / 3
	}
	return entries * 8 / 5
}

// Rank returns the number of entries that sort before e.
func (t *Tree) Rank(e Entry) (rank int) {
	n := &t.root
	for n.children != nil {
		last := max(n.before(e)-1, 0)
		for i := range n.children[:last] {
			rank += n.children[i].count
		}
		n = &n.children[last]
	}
	return rank + n.before(e)
}

// before returns how many of the node's own entries sort before e.
func (n *node) before(e Entry) int {
	// A scan of the keys beats bisection, since the processor can fetch ahead of it.
	from := 0
	for from < len(n.entries) && n.entries[from].Key < e.Key {
		from++
	}
	if from == len(n.entries) || n.entries[from].Key > e.Key || n.entries[from].Text >= e.Text {
		return from
	}
	rest := n.entries[from:]
	return from + sort.Search(len(rest), func(i int) bool { return rest[i].Key > e.Key || rest[i].Text >= e.Text })
}

// holder returns the child under which a rank falls, and the rank within that child.
func (n *node) holder(rank int) (child, within int) {
	if rank < n.count/2 {
		for ; rank >= n.children[child].count; child++ {
			rank -= n.children[child].count
		}
		return child, rank
	}
	// The rank is in the upper half, so count back from the last child.
	child = len(n.children)
	rank -= n.count
	for rank < 0 {
		child--
		rank += n.children[child].count
	}
	return child, rank
}

// leaf returns the entries of the leaf that holds a rank, and the rank's position among them.
func (t *Tree) leaf(rank int) ([]Entry, int) {
	n := &t.root
	for n.children != nil {
		var child int
		child, rank = n.holder(rank)
		n = &n.children[child]
	}
	return n.entries, rank
}

// At returns the entry with a rank, from 0 to Len()-1.
func (t *Tree) At(rank int) Entry {
	entries, pos := t.leaf(rank)
	return entries[pos]
}

// Range yields the entries whose ranks are in [from, to), which is within
// [0, Len]: the lowest first, or with reverse the highest.
func (t *Tree) Range(from, to int, reverse bool) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		rank, step := from, 1
		if reverse {
			rank, step = to-1, -1
		}
		var entries []Entry
		pos := 0
		for range to - from {
			if pos < 0 || pos == len(entries) {
				entries, pos = t.leaf(rank)
			}
			if !yield(entries[pos]) {
				return
			}
			rank += step
			pos += step
		}
	}
}

// All yields every entry in order.
func (t *Tree) All() iter.Seq[Entry] { return t.Range(0, t.Len(), false) }
