package stream

import (
	"math"

	"github.com/fakestash/fakestash/store/codec"
)

// The steps that a stream records, and their operands. They are stored, so they are frozen.
//
// An entry, ID, name, time or count is as Encode writes it. A group or consumer is
// its place, from 0, in the bytewise order of names just before the step. A name can
// be megabytes long, and one command can record a step for each of many entries.
const (
	stepEntryAdded      = 1  // entry, entries ever added. Its ID is now the stream's last ID.
	stepEntriesRemoved  = 2  // first ID, last ID. Both entries and all between are gone.
	stepEntryDeleted    = 3  // ID, greatest deleted ID
	stepGroupAdded      = 4  // name, last delivered ID, entries read
	stepGroupSet        = 5  // group, last delivered ID, entries read
	stepGroupRemoved    = 6  // group. Its consumers and deliveries go with it.
	stepConsumerAdded   = 7  // group, name, time seen, time active
	stepConsumerSet     = 8  // group, consumer, time seen, time active
	stepConsumerRemoved = 9  // group, consumer. Its deliveries go with it.
	stepDeliverySet     = 10 // group, consumer, ID, time, count. No other consumer of the group has it.
	stepDeliveryRemoved = 11 // group, ID
)

// step starts a step of the group. It returns nil if no one records.
func (g *Group) step(step uint64) *codec.Writer {
	w := g.stream.Step(step)
	if w != nil {
		w.Uint(g.stream.groups.place(g.Name))
	}
	return w
}

// step starts a step of the consumer. It returns nil if no one records.
func (c *Consumer) step(step uint64) *codec.Writer {
	w := c.group.step(step)
	if w != nil {
		w.Uint(c.group.consumers.place(c.Name))
	}
	return w
}

// Replay reads one step and applies it. If the step is malformed or does not fit
// the stream, it fails r and changes nothing. A removal may read a page.
func (s *Stream) Replay(r *codec.Reader) {
	f := s.Finder()
	switch step := r.Uint(); step {
	case stepEntryAdded:
		id, fields := s.decodeEntry(r)
		added := r.Int()
		if expect(r, added > int64(s.Len())) {
			s.addPacked(id, fields, added)
		}
	case stepEntriesRemoved:
		span := decodeSpan(r)
		bounds, count := f.oldest(span, math.MaxInt64)
		if expect(r, count > 0 && bounds == span) {
			s.removeEntries(span, &f)
		}
	case stepEntryDeleted:
		id, maxDeleted := decodeID(r), decodeID(r)
		if expect(r, !s.lastID.Less(maxDeleted) && f.Has(id)) {
			s.deleteEntry(id, maxDeleted, &f)
		}
	case stepGroupAdded:
		s.decodeGroup(r)
	default:
		g, ok := s.groups.at(r.Uint()).(*Group)
		if expect(r, ok) {
			g.replay(step, r)
		}
	}
}

func (g *Group) replay(step uint64, r *codec.Reader) {
	switch step {
	case stepGroupSet:
		lastID, read := decodeProgress(r)
		if !r.Failed() {
			g.MoveTo(lastID, read)
		}
	case stepGroupRemoved:
		g.stream.DeleteGroup(g)
	case stepConsumerAdded:
		g.decodeConsumer(r)
	case stepDeliveryRemoved:
		id := decodeID(r)
		if expect(r, g.Pending.Get(id) != nil) {
			g.Ack(id)
		}
	default:
		c, ok := g.consumers.at(r.Uint()).(*Consumer)
		if expect(r, ok) {
			c.replay(step, r)
		}
	}
}

func (c *Consumer) replay(step uint64, r *codec.Reader) {
	switch step {
	case stepConsumerSet:
		seenAt, activeAt := r.Int(), r.Int()
		if !r.Failed() {
			c.setTimes(seenAt, activeAt)
		}
	case stepConsumerRemoved:
		c.group.DeleteConsumer(c)
	case stepDeliverySet:
		id, at, count := decodeDelivery(r)
		if !r.Failed() {
			c.Assign(id, at, count)
		}
	default:
		r.Fail()
	}
}
