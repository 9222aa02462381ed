package store

import (
	"math/bits"

	"github.com/zeebo/xxh3"
)

// table is a hash table of nodes. A hash's highest bits pick its bucket, so the
// buckets are in order of hash at every size, and a hash can serve as a scan's cursor.
type table struct {
	buckets []*node // none, or a power of two
	len     int32
	shift   uint8
}

const leastBuckets = 2

// HashName is fixed, so that SCAN and RANDOMKEY repeat from run to run.
func HashName(name string) uint64 { return xxh3.HashString(name) }

// first returns the first node in a hash's bucket.
func (t *table) first(hash uint64) *node {
	if t.len == 0 {
		return nil
	}
	return t.buckets[hash>>t.shift]
}

func (t *table) find(name string, hash uint64) *node {
	n := t.first(hash)
	for n != nil && n.name != name {
		n = n.next
	}
	return n
}

func (t *table) add(n *node, hash uint64) {
	t.len++
	if int(t.len) > len(t.buckets) {
		t.resize(max(leastBuckets, 2*len(t.buckets)))
	}
	t.link(n, hash)
}

func (t *table) link(n *node, hash uint64) {
	head := &t.buckets[hash>>t.shift]
	n.next, *head = *head, n
}

func (t *table) remove(n *node, hash uint64) {
	link := &t.buckets[hash>>t.shift]
	for *link != n {
		link = &(*link).next
	}
	*link, n.next = n.next, nil
	t.len--
	if half := len(t.buckets) / 2; half > leastBuckets && int(t.len) < half/4 {
		t.resize(half)
	}
}

func (t *table) resize(buckets int) {
	old := t.buckets
	t.buckets, t.shift = make([]*node, buckets), uint8(bits.LeadingZeros64(uint64(buckets-1)))
	for _, n := range old {
		for n != nil {
			next := n.next
			t.link(n, HashName(n.name))
			n = next
		}
	}
}

// all yields every node.
func (t *table) all(yield func(*node) bool) {
	for _, n := range t.buckets {
		for ; n != nil; n = n.next {
			if !yield(n) {
				return
			}
		}
	}
}

// between visits the nodes whose hashes are from first to last.
func (t *table) between(first, last uint64, visit func(n *node, hash uint64)) {
	if t.len == 0 {
		return
	}
	for _, n := range t.buckets[first>>t.shift : last>>t.shift+1] {
		for ; n != nil; n = n.next {
			if hash := HashName(n.name); first <= hash && hash <= last {
				visit(n, hash)
			}
		}
	}
}
