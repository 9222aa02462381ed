package stream

import (
	"iter"

	"github.com/tidwall/btree"
)

// Delivery is an entry that a consumer was given and has not acknowledged.
type Delivery struct {
	owner     *Consumer
	at, count int64
}

// Owner returns the consumer that has the entry.
func (d *Delivery) Owner() *Consumer { return d.owner }

// At returns when the entry was last delivered.
func (d *Delivery) At() int64 { return d.at }

// Count returns how often the entry was delivered.
func (d *Delivery) Count() int64 { return d.count }

// Idle returns the milliseconds since the delivery.
func (d *Delivery) Idle(now int64) int64 { return max(now-d.at, 0) }

// PendingList is the deliveries of a group or of one consumer, in order of ID.
// Their entries may have been deleted since.
type PendingList struct{ tree pendingTree } // nil until the first delivery

type pending struct {
	id       ID
	delivery *Delivery
}

// pendingTree hides a generic type, which every importer would otherwise compile again.
type pendingTree interface {
	Len() int
	Min() (pending, bool)
	Max() (pending, bool)
	Get(pending) (pending, bool)
	Load(pending) (pending, bool)
	Delete(pending) (pending, bool)
	Ascend(pending, func(pending) bool)
	from(ID) pending
}

type pendingBTree struct{ *btree.BTreeG[pending] }

// from returns the first delivery not before id. Unlike Ascend through the interface, it allocates nothing.
func (t pendingBTree) from(id ID) (first pending) {
	t.Ascend(pending{id: id}, func(p pending) bool {
		first = p
		return false
	})
	return first
}

// Len returns the number of deliveries.
func (l *PendingList) Len() int {
	if l.tree == nil {
		return 0
	}
	return l.tree.Len()
}

// Bounds returns the first and last IDs, which are zero if there are none.
func (l *PendingList) Bounds() Span {
	if l.tree == nil {
		return Span{}
	}
	first, _ := l.tree.Min()
	last, _ := l.tree.Max()
	return Span{first.id, last.id}
}

// Get returns the delivery of an entry, or nil.
func (l *PendingList) Get(id ID) *Delivery {
	if l.tree == nil {
		return nil
	}
	p, _ := l.tree.Get(pending{id: id})
	return p.delivery
}

// First returns the first delivery in span, or the zero ID and nil. Unlike Range,
// it suits a loop that changes the list.
func (l *PendingList) First(span Span) (ID, *Delivery) {
	if l.tree == nil {
		return ID{}, nil
	}
	p := l.tree.from(span.First)
	if span.Last.Less(p.id) {
		return ID{}, nil
	}
	return p.id, p.delivery
}

// Range yields the deliveries in span. The loop must not add or remove any.
func (l *PendingList) Range(span Span) iter.Seq2[ID, *Delivery] {
	return func(yield func(ID, *Delivery) bool) {
		if l.tree != nil {
			l.tree.Ascend(pending{id: span.First}, func(p pending) bool {
				return !span.Last.Less(p.id) && yield(p.id, p.delivery)
			})
		}
	}
}

// add adds a delivery to a list of s. It is fastest for an ID greater than all others, which is the usual one.
func (l *PendingList) add(s *Stream, id ID, d *Delivery) {
	before := l.memory()
	if l.tree == nil {
		less := func(a, b pending) bool { return a.id.Less(b.id) }
		l.tree = pendingBTree{btree.NewBTreeGOptions(less, btree.Options{NoLocks: true})}
	}
	l.tree.Load(pending{id, d})
	s.groupsOverhead += l.memory() - before
}

// delete removes a delivery from a list of s and returns it, or nil if there is none.
func (l *PendingList) delete(s *Stream, id ID) *Delivery {
	if l.tree == nil {
		return nil
	}
	before := l.memory()
	p, _ := l.tree.Delete(pending{id: id})
	s.groupsOverhead += l.memory() - before
	return p.delivery
}

// memory returns the heap that the list takes, without its deliveries.
func (l *PendingList) memory() int64 {
	if l.tree == nil {
		return 0
	}
	return listMemory + slotMemory*int64(l.tree.Len())
}
