package stream

import (
	"math"
	"strings"

	"github.com/fakestash/fakestash/store/codec"
)

// Encode writes the entries, the counters, and every group with its consumers and their deliveries.
func (s *Stream) Encode(w *codec.Writer) {
	w.Count(s.Len())
	for id, fields := range s.Range(Everything).All {
		id.encode(w)
		w.String(fields.packed)
	}
	s.lastID.encode(w)
	s.maxDeleted.encode(w)
	w.Int(s.added)
	w.Count(s.GroupCount())
	for g := range s.Groups() {
		w.String(g.Name)
		g.LastID.encode(w)
		w.Int(g.Read)
		w.Count(g.ConsumerCount())
		for c := range g.Consumers() {
			c.encode(w)
		}
	}
}

func (c *Consumer) encode(w *codec.Writer) {
	w.String(c.Name)
	w.Int(c.SeenAt)
	w.Int(c.ActiveAt)
	w.Count(c.Pending.Len())
	for id, d := range c.Pending.Range(Everything).All {
		id.encode(w)
		w.Int(d.At)
		w.Int(d.Count)
	}
}

func (id ID) encode(w *codec.Writer) {
	w.Uint(id.Ms)
	w.Uint(id.Seq)
}

// Decode reads what Encode wrote.
func Decode(r *codec.Reader) *Stream {
	s := &Stream{loan: r.Borrow()}
	for n := r.Count(); n > 0 && !r.Failed(); n-- {
		id, fields := decodeID(r), Fields{r.String()}
		if expect(r, s.lastID.Less(id) && fields.valid()) {
			s.add(id, fields)
		}
	}
	s.lastID, s.maxDeleted, s.added = decodeID(r), decodeID(r), r.Int()
	expect(r, !s.lastID.Less(s.Bounds().Last) && !s.lastID.Less(s.maxDeleted))
	expect(r, int64(s.Len()) <= s.added && s.added <= maxCounter)
	for n := r.Count(); n > 0 && !r.Failed(); n-- {
		s.decodeGroup(r)
	}
	return s
}

// maxCounter leaves a restored counter more room to grow than it can ever use.
const maxCounter = math.MaxInt64 / 2

// Names are cloned, or they would hold on to all the data after its entries are trimmed.
func (s *Stream) decodeGroup(r *codec.Reader) {
	name := strings.Clone(r.String())
	expect(r, s.Group(name) == nil)
	g := s.AddGroup(name)
	g.LastID, g.Read = decodeID(r), r.Int()
	expect(r, Unknown <= g.Read && g.Read <= maxCounter)
	for n := r.Count(); n > 0 && !r.Failed(); n-- {
		g.decodeConsumer(r)
	}
}

func (g *Group) decodeConsumer(r *codec.Reader) {
	name := strings.Clone(r.String())
	expect(r, g.Consumer(name) == nil)
	c := g.AddConsumer(name, r.Int())
	c.ActiveAt = r.Int()
	for n := r.Count(); n > 0 && !r.Failed(); n-- {
		id, at, count := decodeID(r), r.Int(), r.Int()
		expect(r, id != ID{} && g.Pending.Get(id) == nil && count >= 0)
		g.Assign(id, c, at).Count = count
	}
}

func decodeID(r *codec.Reader) ID { return ID{r.Uint(), r.Uint()} }

// expect fails r unless an invariant holds, and reports whether it does.
func expect(r *codec.Reader, holds bool) bool {
	if !holds {
		r.Fail()
	}
	return holds
}
