package stream

import (
	"math"
	"strings"

	"github.com/fakestash/fakestash/store/codec"
)

// Encode writes the entries, the counters, and every group with its consumers and their deliveries.
func (s *Stream) Encode(w *codec.Writer) { s.encodeLast(w, s.Len(), Everything) }

// encodeLast is Encode for only the last count entries, which are those in span.
func (s *Stream) encodeLast(w *codec.Writer, count int, span Span) {
	w.Count(count)
	for id, fields := range s.Range(span).All {
		encodeEntry(w, id, fields)
	}
	s.lastID.encode(w)
	s.maxDeleted.encode(w)
	w.Int(s.added)
	w.Count(s.GroupCount())
	for g := range s.Groups() {
		w.String(g.Name)
		g.encodeProgress(w)
		w.Count(g.ConsumerCount())
		for c := range g.Consumers() {
			c.encode(w)
		}
	}
}

func encodeEntry(w *codec.Writer, id ID, fields Fields) {
	id.encode(w)
	w.String(fields.packed)
}

func (g *Group) encodeProgress(w *codec.Writer) {
	g.lastID.encode(w)
	w.Int(g.read)
}

func (c *Consumer) encode(w *codec.Writer) {
	w.String(c.Name)
	c.encodeTimes(w)
	w.Count(c.Pending.Len())
	for id, d := range c.Pending.Range(Everything) {
		d.encode(w, id)
	}
}

func (c *Consumer) encodeTimes(w *codec.Writer) {
	w.Int(c.seenAt)
	w.Int(c.activeAt)
}

func (d *Delivery) encode(w *codec.Writer, id ID) {
	id.encode(w)
	w.Int(d.at)
	w.Int(d.count)
}

func (id ID) encode(w *codec.Writer) {
	w.Uint(id.Ms)
	w.Uint(id.Seq)
}

func (s Span) encode(w *codec.Writer) {
	s.First.encode(w)
	s.Last.encode(w)
}

// Decode reads what Encode wrote. The stream shares no memory with r.
func Decode(r *codec.Reader) *Stream {
	s := new(Stream)
	s.decodeLast(r)
	expect(r, s.added <= maxCounter)
	for g := range s.Groups() {
		expect(r, g.read <= maxCounter)
	}
	return s
}

// maxCounter leaves a restored counter more room to grow than it can ever use.
const maxCounter = math.MaxInt64 / 2

// decodeLast reads what encodeLast wrote, into a stream that has the earlier entries.
func (s *Stream) decodeLast(r *codec.Reader) {
	for n := r.Count(); n > 0 && !r.Failed(); n-- {
		id, fields := s.decodeEntry(r)
		if !r.Failed() {
			s.addPacked(id, fields, 0)
		}
	}
	s.lastID = decodeID(r)
	s.maxDeleted = decodeID(r)
	s.added = r.Int()
	expect(r, !s.lastID.Less(s.Bounds().Last) && !s.lastID.Less(s.maxDeleted) && int64(s.Len()) <= s.added)
	for n := r.Count(); n > 0 && !r.Failed(); n-- {
		g := s.decodeGroup(r)
		for n := r.Count(); n > 0 && !r.Failed(); n-- {
			g.decodeConsumer(r).decodeDeliveries(r)
		}
	}
}

// decodeEntry reads an entry that can be added next.
func (s *Stream) decodeEntry(r *codec.Reader) (ID, Fields) {
	id, fields := decodeID(r), Fields{r.String()}
	expect(r, s.lastID.Less(id) && fields.valid())
	return id, fields
}

// decodeGroup reads and adds a group without its consumers. It returns nil if r fails.
func (s *Stream) decodeGroup(r *codec.Reader) *Group {
	name := r.String()
	lastID, read := decodeProgress(r)
	if !expect(r, s.Group(name) == nil) {
		return nil
	}
	return s.addGroup(strings.Clone(name), lastID, read)
}

func decodeProgress(r *codec.Reader) (lastID ID, read int64) {
	lastID, read = decodeID(r), r.Int()
	expect(r, read >= Unknown)
	return lastID, read
}

// decodeConsumer reads and adds a consumer without its deliveries. It returns nil if r fails.
func (g *Group) decodeConsumer(r *codec.Reader) *Consumer {
	name, seenAt, activeAt := r.String(), r.Int(), r.Int()
	if !expect(r, g.Consumer(name) == nil) {
		return nil
	}
	return g.addConsumer(strings.Clone(name), seenAt, activeAt)
}

func (c *Consumer) decodeDeliveries(r *codec.Reader) {
	for n := r.Count(); n > 0 && !r.Failed(); n-- {
		id, at, count := decodeDelivery(r)
		if expect(r, c.group.Pending.Get(id) == nil) {
			c.Assign(id, at, count)
		}
	}
}

func decodeDelivery(r *codec.Reader) (id ID, at, count int64) {
	id, at, count = decodeID(r), r.Int(), r.Int()
	expect(r, id != ID{} && count >= 0)
	return id, at, count
}

func decodeID(r *codec.Reader) ID { return ID{r.Uint(), r.Uint()} }

func decodeSpan(r *codec.Reader) Span { return Span{decodeID(r), decodeID(r)} }

// expect fails r unless an invariant holds, and reports whether r is still sound.
func expect(r *codec.Reader, holds bool) bool {
	if !holds {
		r.Fail()
	}
	return !r.Failed()
}
