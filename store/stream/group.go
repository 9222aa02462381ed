package stream

import (
	"iter"

	"github.com/tidwall/btree"
)

// Unknown stands for a count that cannot be told, or a time that has not come.
const Unknown = -1

// Group is a set of consumers that share the entries of a stream.
type Group struct {
	Name    string
	LastID  ID    // the last entry delivered
	Read    int64 // the number of entries ever added up to LastID, or Unknown
	Pending PendingList

	stream    *Stream
	consumers btree.Map[string, *Consumer]
}

// Consumer is one reader in a group.
type Consumer struct {
	Name     string
	SeenAt   int64 // when it last asked for entries
	ActiveAt int64 // when it last got any, or Unknown
	Pending  PendingList
}

// Delivery is an entry that a consumer was given and has not acknowledged.
type Delivery struct {
	Owner *Consumer // changed only by [Group.Assign]
	At    int64
	Count int64
}

// Repeat counts one more delivery of the entry. The count stops at its greatest value.
func (d *Delivery) Repeat() { d.Count = max(d.Count, d.Count+1) }

// Idle returns the milliseconds since the delivery.
func (d *Delivery) Idle(now int64) int64 { return max(now-d.At, 0) }

// PendingList is the deliveries of a group or of one consumer, in order of ID.
// Their entries may have been deleted since.
type PendingList struct{ index index[*Delivery] }

// Len returns the number of deliveries.
func (l *PendingList) Len() int { return l.index.len() }

// Bounds returns the first and last IDs, which are zero if there are none.
func (l *PendingList) Bounds() Span { return l.index.bounds() }

// Get returns the delivery of an entry, or nil.
func (l *PendingList) Get(id ID) *Delivery {
	d, _ := l.index.get(id)
	return d
}

// First returns the first delivery in span, or the zero ID and nil.
func (l *PendingList) First(span Span) (ID, *Delivery) {
	id, d, _ := l.index.first(span)
	return id, d
}

// Range returns the deliveries in span.
func (l *PendingList) Range(span Span) Range[*Delivery] { return l.index.ascend(span) }

func (g *Group) cloneInto(s *Stream) {
	clone := s.AddGroup(g.Name)
	clone.LastID, clone.Read = g.LastID, g.Read
	for c := range g.Consumers() {
		owner := clone.AddConsumer(c.Name, c.SeenAt)
		owner.ActiveAt = c.ActiveAt
		for id, d := range c.Pending.Range(Everything).All {
			clone.Assign(id, owner, d.At).Count = d.Count
		}
	}
}

// Consumer returns the consumer with the given name, or nil.
func (g *Group) Consumer(name string) *Consumer {
	c, _ := g.consumers.Get(name)
	return c
}

// ConsumerCount returns the number of consumers.
func (g *Group) ConsumerCount() int { return g.consumers.Len() }

// Consumers yields the consumers in order of name.
func (g *Group) Consumers() iter.Seq[*Consumer] { return byName(&g.consumers) }

// AddConsumer adds a consumer. None may have its name already.
func (g *Group) AddConsumer(name string, now int64) *Consumer {
	c := &Consumer{Name: name, SeenAt: now, ActiveAt: Unknown}
	g.consumers.Set(name, c)
	g.stream.size += int64(len(name))
	return c
}

// DeleteConsumer removes a consumer of g. Its entries are no longer pending.
func (g *Group) DeleteConsumer(c *Consumer) {
	for id := range c.Pending.Range(Everything).All {
		g.Pending.index.delete(id)
	}
	g.consumers.Delete(c.Name)
	g.stream.size -= int64(len(c.Name)) + idSize*int64(c.Pending.Len())
}

// Assign makes an entry pending for c, and for no other consumer of g. It returns
// the delivery, which counts as the first if the entry was not pending before.
func (g *Group) Assign(id ID, c *Consumer, at int64) *Delivery {
	d := g.Pending.Get(id)
	if d == nil {
		d = &Delivery{Count: 1}
		g.Pending.index.set(id, d)
		g.stream.size += idSize
	} else {
		d.Owner.Pending.index.delete(id)
	}
	d.Owner, d.At = c, at
	c.Pending.index.set(id, d)
	return d
}

// Ack ends the delivery of an entry, and reports whether it was pending.
func (g *Group) Ack(id ID) bool {
	d, ok := g.Pending.index.delete(id)
	if ok {
		d.Owner.Pending.index.delete(id)
		g.stream.size -= idSize
	}
	return ok
}

// Advance moves the group on to id, which is the first entry after LastID.
func (g *Group) Advance(id ID) {
	if g.counting() {
		g.Read++
	} else {
		g.Read = g.stream.position(id)
	}
	g.LastID = id
}

// Lag returns the number of entries that the group has yet to read, if it is known.
// Like Redis, it works from counters alone, so a deletion ahead of the group hides it.
func (g *Group) Lag() (lag int64, known bool) {
	s := g.stream
	first := s.Bounds().First
	switch {
	case s.Len() == 0:
		return 0, true
	case g.LastID.Less(first) && s.maxDeleted.Less(first):
		return int64(s.Len()), true
	case g.counting():
		return s.added - g.Read, true
	}
	read := s.position(g.LastID)
	return s.added - read, read != Unknown
}

// counting reports whether Read is known, and no entry after LastID has gone unread.
func (g *Group) counting() bool {
	s := g.stream
	return g.Read != Unknown && !g.LastID.Less(s.Bounds().First) && s.maxDeleted.Less(g.LastID)
}

// position returns the number of entries ever added up to id, if the counters
// tell it, and otherwise Unknown. The stream is not empty.
func (s *Stream) position(id ID) int64 {
	first := s.Bounds().First
	switch {
	case id == s.lastID:
		return s.added
	case id == first && s.maxDeleted.Less(first):
		return s.added - int64(s.Len()) + 1
	}
	return Unknown
}
