package stream

import (
	"sort"

	"github.com/tidwall/btree"
)

// roster holds groups, or consumers, in order of name. The zero roster is empty.
type roster struct{ tree nameTree }

// nameTree hides a generic type, as pendingTree does.
type nameTree interface {
	Len() int
	Get(name string) (any, bool)
	GetAt(place int) (string, any, bool)
	Set(name string, member any) (any, bool)
	Delete(name string) (any, bool)
}

func (r *roster) len() int {
	if r.tree == nil {
		return 0
	}
	return r.tree.Len()
}

// get returns the member with the given name, or nil.
func (r *roster) get(name string) (member any) {
	if r.tree != nil {
		member, _ = r.tree.Get(name)
	}
	return member
}

// at returns the member at a place in the order, or nil.
func (r *roster) at(place uint64) (member any) {
	if place < uint64(r.len()) {
		_, member, _ = r.tree.GetAt(int(place))
	}
	return member
}

// place returns the number of members before name.
func (r *roster) place(name string) uint64 {
	return uint64(sort.Search(r.len(), func(i int) bool {
		other, _, _ := r.tree.GetAt(i)
		return other >= name
	}))
}

func (r *roster) each(yield func(member any) bool) {
	for place := range uint64(r.len()) {
		if !yield(r.at(place)) {
			return
		}
	}
}

func (r *roster) add(name string, member any) {
	if r.tree == nil {
		r.tree = new(btree.Map[string, any])
	}
	r.tree.Set(name, member)
}

func (r *roster) delete(name string) { r.tree.Delete(name) }
