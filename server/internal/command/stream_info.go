package command

import (
	"cmp"

	"github.com/fakestash/fakestash/store/stream"
)

// XINFO GROUPS key
func xinfoGroups(c *Call) error {
	s, err := find[stream.Stream](c, c.Args[2])
	if s == nil {
		return cmp.Or(err, errNoSuchKey)
	}
	c.Out.Array(s.GroupCount())
	for g := range s.Groups() {
		c.Out.Map(6)
		c.xinfoField("name").Out.String(g.Name)
		c.xinfoField("consumers").Out.Count(g.ConsumerCount())
		c.xinfoField("pending").Out.Count(g.Pending.Len())
		c.writeGroupProgress(g)
	}
	return nil
}

// XINFO CONSUMERS key group
func xinfoConsumers(c *Call) error {
	s, g, err := c.findGroup(c.Args[2], c.Args[3])
	if s == nil {
		return cmp.Or(err, errNoSuchKey)
	}
	if g == nil { // NOGROUP in Redis, but not on Upstash
		c.Out.Array(0)
		return nil
	}
	c.Out.Array(g.ConsumerCount())
	for consumer := range g.Consumers() {
		inactive := consumer.ActiveAt()
		if inactive != stream.Unknown {
			inactive = max(c.Now-inactive, 0)
		}
		c.Out.Map(4)
		c.xinfoField("name").Out.String(consumer.Name)
		c.xinfoField("pending").Out.Count(consumer.Pending.Len())
		c.xinfoField("idle").Out.Int(max(c.Now-consumer.SeenAt(), 0))
		c.xinfoField("inactive").Out.Int(inactive)
	}
	return nil
}

// XINFO STREAM key [FULL [COUNT count]]
func xinfoStream(c *Call) error {
	s, err := find[stream.Stream](c, c.Args[2])
	if s == nil {
		return cmp.Or(err, errNoSuchKey)
	}
	p := c.parse(3)
	full := p.flag("FULL")
	count := int64(-1)
	if full && len(p.rest) == 2 && p.flag("COUNT") {
		count = p.int()
	}
	if count < 0 {
		count = 10
	}
	switch {
	case p.more():
		return c.errSubcommandSyntax()
	case p.err != nil:
		return p.err
	case full:
		c.writeStreamInFull(s, zeroIsAll(count))
	default:
		c.writeStreamSummary(s)
	}
	return nil
}

// xinfoField writes the name of a field, and returns c to write its value.
func (c *Call) xinfoField(name string) *Call {
	c.Out.String(name)
	return c
}

// writeStreamCounters starts a map of the fields that both forms of XINFO STREAM have, and some more.
func (c *Call) writeStreamCounters(s *stream.Stream, more int) {
	// There is no radix tree. Clients expect its figures, so they get those of 100 entries a node.
	nodes := (s.Len() + 99) / 100
	c.Out.Map(7 + more)
	c.xinfoField("length").Out.Count(s.Len())
	c.xinfoField("radix-tree-keys").Out.Count(nodes)
	c.xinfoField("radix-tree-nodes").Out.Count(nodes + 1)
	c.xinfoField("last-generated-id").writeStreamID(s.LastID())
	c.xinfoField("max-deleted-entry-id").writeStreamID(s.MaxDeleted())
	c.xinfoField("entries-added").Out.Int(s.Added())
	c.xinfoField("recorded-first-entry-id").writeStreamID(s.Bounds().First)
}

func (c *Call) writeStreamSummary(s *stream.Stream) {
	c.writeStreamCounters(s, 3)
	c.xinfoField("groups").Out.Count(s.GroupCount())
	c.xinfoField("first-entry").writeEntryOrNull(s, s.Bounds().First)
	c.xinfoField("last-entry").writeEntryOrNull(s, s.Bounds().Last)
}

func (c *Call) writeEntryOrNull(s *stream.Stream, id stream.ID) {
	if fields, exists := s.Get(id); exists {
		c.writeStreamEntry(id, fields)
	} else {
		c.Out.Null()
	}
}

// writeStreamInFull lists up to most entries, and as many of each pending list.
func (c *Call) writeStreamInFull(s *stream.Stream, most int64) {
	c.writeStreamCounters(s, 2)
	c.xinfoField("entries").writeStreamItems(s.Range(stream.Everything), most, c.writeStreamEntry)
	c.xinfoField("groups").Out.Array(s.GroupCount())
	for g := range s.Groups() {
		c.Out.Map(7)
		c.xinfoField("name").Out.String(g.Name)
		c.writeGroupProgress(g)
		c.writeDeliveries(&g.Pending, most, true)
		c.xinfoField("consumers").Out.Array(g.ConsumerCount())
		for consumer := range g.Consumers() {
			c.Out.Map(5)
			c.xinfoField("name").Out.String(consumer.Name)
			c.xinfoField("seen-time").Out.Int(consumer.SeenAt())
			c.xinfoField("active-time").Out.Int(consumer.ActiveAt())
			c.writeDeliveries(&consumer.Pending, most, false)
		}
	}
}

// writeGroupProgress writes three fields.
func (c *Call) writeGroupProgress(g *stream.Group) {
	c.xinfoField("last-delivered-id").writeStreamID(g.LastID())
	c.xinfoField("entries-read").writeCountIfKnown(g.Read(), g.Read() != stream.Unknown)
	c.xinfoField("lag").writeCountIfKnown(g.Lag())
}

func (c *Call) writeCountIfKnown(n int64, known bool) {
	if known {
		c.Out.Int(n)
	} else {
		c.Out.Null()
	}
}

// writeDeliveries writes two fields.
func (c *Call) writeDeliveries(list *stream.PendingList, most int64, withOwner bool) {
	c.xinfoField("pel-count").Out.Count(list.Len())
	all := pendingQuery{span: stream.Everything, count: most}
	c.xinfoField("pending").writePendingItems(list, all, func(id stream.ID, d *stream.Delivery) {
		if withOwner {
			c.Out.Array(4)
			c.writeStreamID(id)
			c.Out.String(d.Owner().Name)
		} else {
			c.Out.Array(3)
			c.writeStreamID(id)
		}
		c.Out.Int(d.At())
		c.Out.Int(d.Count())
	})
}
