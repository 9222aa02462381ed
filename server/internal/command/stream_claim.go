package command

import (
	"fmt"
	"math"

	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store/stream"
)

// streamClaim is the terms on which XCLAIM or XAUTOCLAIM gives entries to a consumer.
type streamClaim struct {
	minIdle       int64
	at            int64 // the time of delivery to record
	retries       int64 // the count of deliveries to record, unless negative
	force, justID bool
	lastID        stream.ID
}

// parseClaim reads the least idle time.
func (c *Call) parseClaim(p *parser) streamClaim {
	return streamClaim{minIdle: c.claimInt(p, "min-idle-time"), at: c.Now, retries: -1}
}

func (c *Call) claimInt(p *parser, what string) int64 {
	n, err := parseInt(p.next())
	if err != nil {
		p.fail(fmt.Errorf("ERR Invalid %s argument for %s", what, c.Spec.name))
	}
	return n
}

// take gives an entry to a consumer if the terms allow it. A pending entry that
// is no longer in the stream is dropped instead, and reported as gone.
func (t *streamClaim) take(entries *stream.Finder, g *stream.Group, to *stream.Consumer, id stream.ID, now int64) (taken, gone bool) {
	if !entries.Has(id) {
		return false, g.Ack(id)
	}
	d := g.Pending.Get(id)
	if d == nil && !t.force || d != nil && d.Idle(now) < t.minIdle {
		return false, false
	}
	count := int64(1)
	if d != nil {
		count = d.Count()
	}
	if t.retries >= 0 {
		count = t.retries
	} else if !t.justID {
		count = oneMoreDelivery(count)
	}
	to.Assign(id, t.at, count)
	to.SetActiveAt(now)
	return true, false
}

func (c *Call) writeClaimed(entries *stream.Finder, ids []stream.ID, justID bool) {
	c.Out.Array(len(ids))
	for _, id := range ids {
		if justID {
			c.writeStreamID(id)
		} else {
			fields, _ := entries.Get(id)
			c.writeStreamEntry(id, fields)
		}
	}
}

// XCLAIM key group consumer min-idle-time id [id ...] [IDLE ms] [TIME unix-ms] [RETRYCOUNT count] [FORCE] [JUSTID] [LASTID id]
//
// Clients are refused all options but JUSTID. The others serve to replay a data directory of the first release.
func xclaim(c *Call) error {
	s, g, err := c.needGroup(c.Args[1], c.Args[2], "")
	if err != nil {
		return err
	}
	p := c.parse(4)
	terms := c.parseClaim(&p)
	ids := p.leadingStreamIDs()
	c.parseClaimOptions(&p, &terms)
	if p.err != nil {
		return p.err
	}
	if g.LastID().Less(terms.lastID) {
		g.MoveTo(terms.lastID, g.Read())
	}
	consumer := c.touchConsumer(c.Args[1], s, g, c.Args[3])
	entries := s.Finder()
	claimed := ids[:0]
	for _, id := range ids {
		taken, _ := terms.take(&entries, g, consumer, id, c.Now)
		if taken {
			claimed = append(claimed, id)
		}
	}
	c.save(c.Args[1], s, event.Silent)
	c.writeClaimed(&entries, claimed, terms.justID)
	return nil
}

// leadingStreamIDs reads IDs up to the first argument that is not one.
func (p *parser) leadingStreamIDs() (ids []stream.ID) {
	for ; p.more(); p.next() {
		id, err := parseStreamID(p.rest[0], 0)
		if err != nil {
			break
		}
		ids = append(ids, id)
	}
	return ids
}

func (c *Call) parseClaimOptions(p *parser, terms *streamClaim) {
	for p.more() {
		switch {
		case p.flag("FORCE"):
			terms.force = true
		case p.flag("JUSTID"):
			terms.justID = true
		case p.option("IDLE", 1):
			terms.at = c.Now - c.claimInt(p, "IDLE option")
		case p.option("TIME", 1):
			terms.at = c.claimInt(p, "TIME option")
		case p.option("RETRYCOUNT", 1):
			terms.retries = c.claimInt(p, "RETRYCOUNT option")
		case p.option("LASTID", 1):
			terms.lastID = p.streamID()
		default:
			p.fail(fmt.Errorf("ERR Unrecognized XCLAIM option '%s'", p.next()))
		}
	}
	if terms.at < 0 || terms.at > c.Now { // no error, since the client's clock may be off
		terms.at = c.Now
	}
}

// XAUTOCLAIM key group consumer min-idle-time start [COUNT count] [JUSTID]
func xautoclaim(c *Call) error {
	p := c.parse(4)
	terms := c.parseClaim(&p)
	span := p.streamSpan(p.next(), []byte("+"))
	count := p.autoClaimOptions(&terms)
	if p.err != nil {
		return p.err
	}
	s, g, err := c.needGroup(c.Args[1], c.Args[2], "")
	if err != nil {
		return err
	}
	consumer := c.touchConsumer(c.Args[1], s, g, c.Args[3])
	entries := s.Finder()
	var claimed, dropped []stream.ID
	id, d := g.Pending.First(span)
	for tries := count * claimTries; d != nil && tries > 0 && int64(len(claimed)+len(dropped)) < count; tries-- {
		taken, gone := terms.take(&entries, g, consumer, id, c.Now)
		if taken {
			claimed = append(claimed, id)
		} else if gone {
			dropped = append(dropped, id)
		}
		id, d = g.Pending.First(stream.After(id))
	}
	c.save(c.Args[1], s, event.Silent)
	c.Out.Array(3)
	c.writeStreamID(id)
	c.writeClaimed(&entries, claimed, terms.justID)
	c.writeClaimed(&entries, dropped, true)
	return nil
}

// claimTries is how many pending entries XAUTOCLAIM looks at for each that it may claim.
const claimTries = 10

func (p *parser) autoClaimOptions(terms *streamClaim) (count int64) {
	const most = math.MaxInt64 / 16 // Redis's bound
	count = 100
	for p.more() {
		switch {
		case p.flag("JUSTID"):
			terms.justID = true
		case p.option("COUNT", 1):
			count = p.atLeast(1, errCountNotPositive)
			if count > most {
				p.fail(errCountNotPositive)
			}
		default:
			p.fail(errSyntax)
		}
	}
	return count
}
