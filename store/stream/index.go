package stream

import (
	"iter"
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
	for id, value := range x.ascend(span) {
		return id, value, true
	}
	return id, value, false
}

func (x *index[V]) ascend(span Span) iter.Seq2[ID, V] {
	return func(yield func(ID, V) bool) {
		if x.tree != nil {
			x.tree.Ascend(item[V]{id: span.First}, func(it item[V]) bool {
				return !span.Last.Less(it.id) && yield(it.id, it.value)
			})
		}
	}
}

func (x *index[V]) descend(span Span) iter.Seq2[ID, V] {
	return func(yield func(ID, V) bool) {
		if x.tree != nil {
			x.tree.Descend(item[V]{id: span.Last}, func(it item[V]) bool {
				return !it.id.Less(span.First) && yield(it.id, it.value)
			})
		}
	}
}
