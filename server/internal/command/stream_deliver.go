package command

import (
	"fmt"

	"github.com/fakestash/fakestash/internal/upstash"
	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/stream"
)

// groupSource is one stream of an XREADGROUP.
type groupSource struct {
	streamSource
	group   *stream.Group
	history bool // the consumer's pending entries are wanted, not new ones
}

// XREADGROUP GROUP group consumer [COUNT count] [BLOCK milliseconds] [NOACK] STREAMS key [key ...] id [id ...]
func xreadgroup(c *Call) error {
	r, err := parseStreamRead(c.Args, c.Now)
	if err != nil {
		return err
	}
	if err := r.checkRepeats(); err != nil {
		return err
	}
	sources := make([]groupSource, len(r.keys))
	for i, key := range r.keys {
		sources[i], err = c.openGroupSource(key, r.group, r.ids[i])
		if err != nil {
			return err
		}
	}
	if err := c.checkPendingLimit(&r, sources); err != nil {
		return err
	}
	served := 0
	c.Out.Later(func(n int) {
		if n > 0 {
			c.writeStreamCount(n)
		}
	}, func() int {
		for i, from := range sources {
			if c.serveConsumer(&r, from, i) {
				served++
			}
		}
		return served
	})
	if served == 0 {
		return c.awaitEntries(&r)
	}
	return nil
}

func (c *Call) openGroupSource(key, group, id []byte) (groupSource, error) {
	s, g, err := c.needGroup(key, group, " in XREADGROUP with GROUP option")
	from := groupSource{streamSource: streamSource{key: key, stream: s}, group: g}
	switch {
	case err != nil, is(id, ">"):
	case is(id, "$"), is(id, "+"):
		err = fmt.Errorf("ERR The %[1]s ID is meaningless in the context of XREADGROUP: you want to read the history of "+
			"this consumer by specifying a proper ID, or use the > ID to get new messages. "+
			"The %[1]s ID would just return an empty result set.", id)
	default:
		from.after, err = parseStreamID(id, 0)
		from.history = from.after != stream.MaxID // Redis reads the highest ID as >
	}
	return from, err
}

// checkPendingLimit refuses a read that could take the consumer to the plan's
// limit on any of its streams. The read asks for COUNT entries, however few are
// waiting, and without COUNT for those that it would get.
func (c *Call) checkPendingLimit(r *streamRead, sources []groupSource) error {
	if r.noAck || c.Plan.PendingEntries == 0 {
		return nil
	}
	earlier := map[*stream.Group]int64{} // a command may name a stream twice
	for _, from := range sources {
		if from.history {
			continue
		}
		pending := earlier[from.group]
		requested := r.count
		if requested == 0 {
			requested = min(int64(from.stream.Above(from.group.LastID()))-pending, c.streamCount(0))
		}
		earlier[from.group] += requested
		if consumer := from.group.Consumer(dense.View(r.consumer)); consumer != nil {
			pending += int64(consumer.Pending.Len())
		}
		err := upstash.CheckPending(c.Plan, pending, requested, dense.View(from.key), from.group.Name, dense.View(r.consumer))
		if err != nil {
			return err
		}
	}
	return nil
}

// serveConsumer writes one stream's part of the reply, and reports whether it has one.
func (c *Call) serveConsumer(r *streamRead, from groupSource, at int) (served bool) {
	s, g := from.stream, from.group
	known := !r.noAck || g.Consumer(dense.View(r.consumer)) != nil
	var consumer *stream.Consumer
	if known {
		consumer = c.touchConsumer(from.key, s, g, r.consumer)
	} else {
		consumer = new(stream.Consumer) // on Upstash, NOACK adds no consumer to the group
	}
	held := int64(consumer.Pending.Len())
	if !from.history {
		from.after = g.LastID()
	}
	served = from.history || from.hasEntries()
	if served {
		c.writeStreamName(from.key)
		if from.history {
			c.deliverAgain(r, from, consumer)
		} else {
			c.deliverNew(r, from, consumer)
		}
	}
	if known || served && !from.history {
		c.save(from.key, s, event.Silent)
	}
	pending := int64(consumer.Pending.Len())
	if held > 0 && pending > max(held, c.Notes.Pending) {
		c.Notes.Pending = pending
		c.Notes.PendingAt = at
	}
	return served
}

func (c *Call) deliverNew(r *streamRead, from groupSource, to *stream.Consumer) {
	c.writeStreamPage(from.stream.Range(stream.After(from.after)), r.count, func(id stream.ID, fields stream.Fields) {
		from.group.Advance(id)
		if !r.noAck {
			to.Assign(id, c.Now, 1)
			to.SetActiveAt(c.Now)
		}
		c.writeStreamEntry(id, fields)
	})
}

func (c *Call) deliverAgain(r *streamRead, from groupSource, to *stream.Consumer) {
	entries := from.stream.Finder()
	query := pendingQuery{span: stream.After(from.after), count: c.streamCount(r.count)}
	more := c.writePendingItems(&to.Pending, query, func(id stream.ID, d *stream.Delivery) {
		if fields, exists := entries.Get(id); exists {
			to.Assign(id, c.Now, oneMoreDelivery(d.Count()))
			c.writeStreamEntry(id, fields)
			return
		}
		c.Out.Array(2)
		c.writeStreamID(id)
		c.Out.NullArray()
	})
	c.noteCut(more, r.count)
}

// oneMoreDelivery raises a count of deliveries, which stops at its greatest value.
func oneMoreDelivery(count int64) int64 { return max(count, count+1) }

// XACK key group id [id ...]
func xack(c *Call) error {
	s, g, err := c.findGroup(c.Args[1], c.Args[2])
	if g == nil {
		c.Out.Int(0)
		return err
	}
	ids, err := parseStreamIDs(c.Args[3:])
	if err != nil {
		return err
	}
	acked := 0
	for _, id := range ids {
		if g.Ack(id) {
			acked++
		}
	}
	if acked > 0 {
		c.save(c.Args[1], s, event.Silent)
	}
	c.Out.Count(acked)
	return nil
}
