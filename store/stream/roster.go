package stream

import (
	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/ranked"
)

// roster holds groups, or consumers, in order of name. The zero roster is empty.
type roster struct{ members *members } // nil until the first

type members struct {
	byName dense.Table[any]
	names  ranked.Tree
}

func (r *roster) len() int {
	if r.members == nil {
		return 0
	}
	return r.members.names.Len()
}

// get returns the member with the given name, or nil.
func (r *roster) get(name string) any {
	if r.members == nil {
		return nil
	}
	if item := r.members.byName.Find(name); item != nil {
		return item.Value
	}
	return nil
}

// at returns the member at a place in the order, or nil.
func (r *roster) at(place uint64) any {
	if place >= uint64(r.len()) {
		return nil
	}
	return r.get(r.members.names.At(int(place)).Text)
}

// place returns the number of members before name.
func (r *roster) place(name string) uint64 {
	if r.members == nil {
		return 0
	}
	return uint64(r.members.names.Rank(ranked.Entry{Text: name}))
}

func (r *roster) each(yield func(member any) bool) {
	for place := range uint64(r.len()) {
		if !yield(r.at(place)) {
			return
		}
	}
}

// add adds a member whose name is new.
func (r *roster) add(name string, member any) {
	if r.members == nil {
		r.members = new(members)
	}
	r.members.byName.Append(name, member)
	r.members.names.Insert(ranked.Entry{Text: name})
}

// delete removes the member with the given name, which is there.
func (r *roster) delete(name string) {
	r.members.byName.RemoveKeeping(r.members.byName.Position(name), false)
	r.members.names.Remove(ranked.Entry{Text: name})
}
