package ranked

import "slices"

// Insert adds an entry that is not in the tree, and keeps its text.
func (t *Tree) Insert(e Entry) {
	pos := t.root.insert(e)
	if len(t.root.entries) == width {
		t.root = node{t.root.count, []Entry{t.root.entries[0]}, []node{t.root}}
		t.root.split(0, pos)
	}
}

// insert returns the position among the node's own entries at which it went.
func (n *node) insert(e Entry) int {
	n.count++
	pos := len(n.entries)
	if pos == 0 || e.Key <= n.entries[pos-1].Key { // else it is an append, which needs no search
		pos = n.before(e)
	}
	if n.children == nil {
		n.entries = append(n.entries, e)
		copy(n.entries[pos+1:], n.entries[pos:])
		n.entries[pos] = e
		return pos
	}
	if pos == 0 {
		n.entries[0] = e
	}
	child := max(pos-1, 0)
	within := n.children[child].insert(e)
	if len(n.children[child].entries) < width {
		return child
	}
	n.split(child, within)
	return child + 1
}

// split divides a full child in two. latest is the position of its newest entry: a child
// that grows at the very end stays nearly full, so that appending wastes little room.
func (n *node) split(child, latest int) {
	keep := width / 2
	if child == len(n.children)-1 && latest == width-1 {
		keep = width * 7 / 8
	}
	n.entries = slices.Insert(n.entries, child+1, n.children[child].entries[keep])
	n.children = slices.Insert(n.children, child+1, node{entries: make([]Entry, 0, width)})
	n.divide(child, keep)
}

// Replace puts e at a rank, in place of an entry that has the same neighbours.
func (t *Tree) Replace(rank int, e Entry) {
	n := &t.root
	for n.children != nil {
		var child int
		child, rank = n.holder(rank)
		if rank == 0 {
			n.entries[child] = e
		}
		n = &n.children[child]
	}
	n.entries[rank] = e
}

// Remove removes an entry that is in the tree.
func (t *Tree) Remove(e Entry) {
	t.root.remove(e)
	t.lower()
}

func (n *node) remove(e Entry) {
	n.count--
	pos := n.before(e)
	if n.children == nil {
		n.entries = slices.Delete(n.entries, pos, pos+1)
		return
	}
	leads := pos < len(n.entries) && n.entries[pos] == e
	if !leads {
		pos--
	}
	n.children[pos].remove(e)
	if leads || len(n.children[pos].entries) < fewest {
		n.mend(pos)
	}
}

// RemoveRange removes the entries whose ranks are in [from, to), which is within [0, Len].
func (t *Tree) RemoveRange(from, to int) {
	for from < to {
		to -= t.root.cut(from, to-from)
		t.lower()
	}
}

// cut removes up to most entries of one leaf, from a rank on, and returns how many.
func (n *node) cut(rank, most int) (removed int) {
	if n.children == nil {
		removed = min(most, n.count-rank)
		n.entries = slices.Delete(n.entries, rank, rank+removed)
	} else {
		child, within := n.holder(rank)
		removed = n.children[child].cut(within, most)
		n.mend(child)
	}
	n.count -= removed
	return removed
}

// lower drops a root that has one child.
func (t *Tree) lower() {
	if len(t.root.children) == 1 {
		t.root = t.root.children[0]
	}
}

// mend updates the node after a removal under a child. A child that has become
// too small joins its neighbour, or takes some entries from it.
func (n *node) mend(child int) {
	if len(n.children[child].entries) >= fewest {
		n.entries[child] = n.children[child].entries[0]
		return
	}
	left := max(child-1, 0)
	both := len(n.children[left].entries) + len(n.children[left+1].entries)
	if both < width {
		n.divide(left, both)
		n.entries = slices.Delete(n.entries, left+1, left+2)
		n.children = slices.Delete(n.children, left+1, left+2)
	} else {
		n.divide(left, both/2)
		n.entries[left+1] = n.children[left+1].entries[0]
	}
	n.entries[left] = n.children[left].entries[0]
}

// divide moves entries between a child and the next, until the first has keep entries.
func (n *node) divide(child, keep int) {
	left, right := &n.children[child], &n.children[child+1]
	left.entries, right.entries = shift(left.entries, right.entries, keep)
	if left.children != nil {
		left.children, right.children = shift(left.children, right.children, keep)
	}
	left.recount()
	right.recount()
}

func shift[T any](left, right []T, keep int) (_, _ []T) {
	if wanted := keep - len(left); wanted >= 0 {
		left = append(left, right[:wanted]...)
		return left, slices.Delete(right, 0, wanted)
	}
	right = slices.Insert(right, 0, left[keep:]...)
	return slices.Delete(left, keep, len(left)), right
}

func (n *node) recount() {
	if n.children == nil {
		n.count = len(n.entries)
		return
	}
	n.count = 0
	for i := range n.children {
		n.count += n.children[i].count
	}
}
