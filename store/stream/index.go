package stream

import (
	"sort"

	"github.com/tidwall/btree"
)

// index holds values in order of ID. The zero index is empty, and reading it never changes it.
type index[V any] struct{ tree *btree.BTreeG[item[V]] }

type item[V any] struct {
	id    ID
	value V
}

func (x *index[V]) len() int {
	if x.tree == nil {
		return 0
	}
	return x.tree.Len()
}

func (x *index[V]) get(id ID) (value V, ok bool) {
	if x.tree == nil {
		return value, false
	}
	found, ok := x.tree.Get(item[V]{id: id})
	return found.value, ok
}

// set is fastest for an ID greater than all others, which is the usual one.
func (x *index[V]) set(id ID, value V) {
	if x.tree == nil {
		less := func(a, b item[V]) bool { return a.id.Less(b.id) }
		x.tree = btree.NewBTreeGOptions(less, btree.Options{NoLocks: true})
	}
	x.tree.Load(item[V]{id, value})
}

func (x *index[V]) delete(id ID) (value V, ok bool) {
	if x.tree == nil {
		return value, false
	}
	found, ok := x.tree.Delete(item[V]{id: id})
	return found.value, ok
}

// sweep offers each item to choose, oldest first, until that says to stop.
func (x *index[V]) sweep(choose func(ID, V) btree.Action) {
	if x.tree != nil {
		x.tree.DeleteAscend(item[V]{}, func(it item[V]) btree.Action { return choose(it.id, it.value) })
	}
}

// bounds returns the least and greatest IDs, which are zero in an empty index.
func (x *index[V]) bounds() Span {
	if x.tree == nil {
		return Span{}
	}
	least, _ := x.tree.Min()
	greatest, _ := x.tree.Max()
	return Span{least.id, greatest.id}
}

// below returns the number of IDs less than id.
func (x *index[V]) below(id ID) int {
	return sort.Search(x.len(), func(i int) bool {
		found, _ := x.tree.GetAt(i)
		return !found.id.Less(id)
	})
}

// first returns the first item in span. Unlike ascend, it suits a loop that changes the index.
func (x *index[V]) first(span Span) (id ID, value V, ok bool) {
	for id, value := range x.ascend(span).All {
		return id, value, true
	}
	return id, value, false
}

func (x *index[V]) ascend(span Span) Range[V] { return Range[V]{tree: x.tree, span: span} }

// Range is the entries or deliveries in a span, oldest first. It is a struct and
// not an iterator function, so that walking it allocates nothing.
type Range[V any] struct {
	tree     *btree.BTreeG[item[V]]
	span     Span
	backward bool
}

// Backward returns the range with its newest first.
func (r Range[V]) Backward() Range[V] {
	r.backward = true
	return r
}

// All yields each ID and its value. The loop must not add or remove any.
func (r Range[V]) All(yield func(ID, V) bool) {
	visit := func(it item[V]) bool {
		return !it.id.Less(r.span.First) && !r.span.Last.Less(it.id) && yield(it.id, it.value)
	}
	switch {
	case r.tree == nil:
	case r.backward:
		r.tree.Descend(item[V]{id: r.span.Last}, visit)
	default:
		r.tree.Ascend(item[V]{id: r.span.First}, visit)
	}
}
