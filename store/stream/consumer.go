package stream

import "iter"

// Consumer is one reader in a group.
type Consumer struct {
	Name    string // never changes
	Pending PendingList

	seenAt, activeAt int64
	group            *Group
}

// Consumer returns the consumer with the given name, or nil.
func (g *Group) Consumer(name string) *Consumer {
	c, _ := g.consumers.get(name).(*Consumer)
	return c
}

// ConsumerCount returns the number of consumers.
func (g *Group) ConsumerCount() int { return g.consumers.len() }

// Consumers yields the consumers in order of name.
func (g *Group) Consumers() iter.Seq[*Consumer] {
	return func(yield func(*Consumer) bool) {
		g.consumers.each(func(c any) bool { return yield(c.(*Consumer)) })
	}
}

// AddConsumer adds a consumer. None may have its name already.
func (g *Group) AddConsumer(name string, now int64) *Consumer {
	return g.addConsumer(name, now, Unknown)
}

func (g *Group) addConsumer(name string, seenAt, activeAt int64) *Consumer {
	c := &Consumer{Name: name, seenAt: seenAt, activeAt: activeAt, group: g}
	g.consumers.add(name, c)
	g.stream.tally(1, len(name), consumerMemory)
	if w := g.step(stepConsumerAdded); w != nil {
		w.String(name)
		c.encodeTimes(w)
	}
	return c
}

// DeleteConsumer removes a consumer of g. Its entries are no longer pending.
func (g *Group) DeleteConsumer(c *Consumer) {
	c.step(stepConsumerRemoved)
	for id := range c.Pending.Range(Everything) {
		g.Pending.delete(g.stream, id)
	}
	g.consumers.delete(c.Name)
	c.deduct()
}

// deduct takes c and its deliveries out of the stream's size and memory.
func (c *Consumer) deduct() {
	s := c.group.stream
	s.tally(-1, len(c.Name), consumerMemory+c.Pending.memory())
	s.tally(-c.Pending.Len(), idSize, deliveryMemory)
}

// SeenAt returns when the consumer last asked for entries.
func (c *Consumer) SeenAt() int64 { return c.seenAt }

// ActiveAt returns when the consumer last got any entries, or Unknown.
func (c *Consumer) ActiveAt() int64 { return c.activeAt }

// SetSeenAt sets SeenAt.
func (c *Consumer) SetSeenAt(now int64) { c.setTimes(now, c.activeAt) }

// SetActiveAt sets ActiveAt.
func (c *Consumer) SetActiveAt(now int64) { c.setTimes(c.seenAt, now) }

func (c *Consumer) setTimes(seenAt, activeAt int64) {
	if seenAt == c.seenAt && activeAt == c.activeAt {
		return
	}
	c.seenAt, c.activeAt = seenAt, activeAt
	if w := c.step(stepConsumerSet); w != nil {
		c.encodeTimes(w)
	}
}

// Assign makes an entry pending for c, and for no other consumer of its group, as
// delivered count times and last at the given time. If the entry was pending for c
// already, no list changes.
func (c *Consumer) Assign(id ID, at, count int64) {
	g, s := c.group, c.group.stream
	d := g.Pending.Get(id)
	switch {
	case d == nil:
		d = new(Delivery)
		s.tally(1, idSize, deliveryMemory)
		g.Pending.add(s, id, d)
		c.Pending.add(s, id, d)
	case d.owner != c:
		d.owner.Pending.delete(s, id)
		c.Pending.add(s, id, d)
	}
	*d = Delivery{c, at, count}
	if w := c.step(stepDeliverySet); w != nil {
		d.encode(w, id)
	}
}

// Ack ends the delivery of an entry, and reports whether it was pending.
func (g *Group) Ack(id ID) bool {
	s := g.stream
	d := g.Pending.delete(s, id)
	if d == nil {
		return false
	}
	d.owner.Pending.delete(s, id)
	s.tally(-1, idSize, deliveryMemory)
	if w := g.step(stepDeliveryRemoved); w != nil {
		id.encode(w)
	}
	return true
}
