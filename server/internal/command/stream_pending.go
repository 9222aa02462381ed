package command

import (
	"strconv"

	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/stream"
)

// XPENDING key group [[IDLE min-idle-time] start end count [consumer]]
func xpending(c *Call) error {
	p := c.parse(3)
	summary := !p.more()
	var query pendingQuery
	if !summary {
		query = p.pendingQuery()
	}
	if p.err != nil {
		return p.err
	}
	_, g, err := c.needGroup(c.Args[1], c.Args[2], "")
	switch {
	case err != nil:
		return err
	case summary:
		c.writePendingSummary(g)
	case !p.more():
		c.writePending(&g.Pending, query)
	default:
		if consumer := g.Consumer(dense.View(p.next())); consumer != nil {
			c.writePending(&consumer.Pending, query)
		} else {
			c.Out.Array(0)
		}
	}
	return nil
}

type pendingQuery struct {
	span           stream.Span
	minIdle, count int64
}

// pendingQuery reads the long form of XPENDING as far as the consumer.
func (p *parser) pendingQuery() (q pendingQuery) {
	if len(p.rest) < 3 || len(p.rest) > 6 {
		p.fail(errSyntax)
	}
	if p.flag("IDLE") {
		q.minIdle = p.int()
	}
	start, end := p.next(), p.next()
	q.count = p.int()
	q.span = p.streamSpan(start, end)
	return q
}

func (c *Call) writePending(list *stream.PendingList, q pendingQuery) {
	c.writePendingItems(list, q, func(id stream.ID, d *stream.Delivery) {
		c.Out.Array(4)
		c.writeStreamID(id)
		c.Out.String(d.Owner().Name)
		c.Out.Int(d.Idle(c.Now))
		c.Out.Int(d.Count())
	})
}

// writePendingItems writes an array of the deliveries that q selects, and reports whether its count ended it.
func (c *Call) writePendingItems(list *stream.PendingList, q pendingQuery, write func(stream.ID, *stream.Delivery)) (more bool) {
	c.Out.Later(c.Out.Array, func() (n int) {
		for id, d := range list.Range(q.span) {
			more = int64(n) >= q.count
			if more {
				break
			}
			if d.Idle(c.Now) >= q.minIdle {
				write(id, d)
				n++
			}
		}
		return n
	})
	return more
}

func (c *Call) writePendingSummary(g *stream.Group) {
	c.Out.Array(4)
	c.Out.Count(g.Pending.Len())
	if g.Pending.Len() == 0 {
		c.Out.Null()
		c.Out.Null()
		c.Out.NullArray()
		return
	}
	bounds := g.Pending.Bounds()
	c.writeStreamID(bounds.First)
	c.writeStreamID(bounds.Last)
	c.Out.Later(c.Out.Array, func() (n int) {
		for consumer := range g.Consumers() {
			if pending := consumer.Pending.Len(); pending > 0 {
				c.Out.Array(2)
				c.Out.String(consumer.Name)
				c.Out.String(strconv.Itoa(pending))
				n++
			}
		}
		return n
	})
}
