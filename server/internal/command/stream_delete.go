package command

import (
	"errors"

	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store/stream"
)

// streamPolicy is the choice among KEEPREF, DELREF and ACKED.
type streamPolicy struct {
	policy stream.Policy
	given  bool
}

// parse reads the choice, and reports whether it was next and not yet made.
func (o *streamPolicy) parse(p *parser) bool {
	switch {
	case o.given:
		return false
	case p.flag("DELREF"):
		o.policy = stream.DeleteRefs
	case p.flag("ACKED"):
		o.policy = stream.OnlyAcked
	case !p.flag("KEEPREF"):
		return false
	}
	o.given = true
	return true
}

// XDEL key id [id ...]
func xdel(c *Call) error {
	s, err := find[stream.Stream](c, c.Args[1])
	if s == nil {
		c.Out.Int(0)
		return err
	}
	ids, err := parseStreamIDs(c.Args[2:])
	if err != nil {
		return err
	}
	before := s.Len()
	for _, id := range ids {
		s.Delete(id, stream.KeepRefs)
	}
	if s.Len() < before {
		c.save(c.Args[1], s, event.XDel)
	}
	c.Out.Count(before - s.Len())
	return nil
}

// XDELEX key [KEEPREF | DELREF | ACKED] IDS numids id [id ...]
func xdelex(c *Call) error {
	s, err := find[stream.Stream](c, c.Args[1])
	if err != nil {
		return err
	}
	return c.deleteEntries(s, c.parse(2), s.Delete)
}

// XACKDEL key group [KEEPREF | DELREF | ACKED] IDS numids id [id ...]
func xackdel(c *Call) error {
	s, g, err := c.findGroup(c.Args[1], c.Args[2])
	if err != nil {
		return err
	}
	if g == nil {
		return c.deleteEntries(nil, c.parse(3), nil)
	}
	entries := s.Finder()
	return c.deleteEntries(s, c.parse(3), func(id stream.ID, policy stream.Policy) stream.Outcome {
		if g.Ack(id) {
			if s.Delete(id, policy) == stream.Referenced {
				return stream.Referenced
			}
			return stream.Deleted // even if only the delivery was left
		}
		// Unlike Redis, Upstash also deletes an entry that the group acknowledged earlier.
		if !g.LastID().Less(id) && entries.Has(id) {
			return s.Delete(id, policy)
		}
		return stream.Missing
	})
}

var deletionCodes = [...]int64{stream.Missing: -1, stream.Deleted: 1, stream.Referenced: 2}

// deleteEntries answers with what remove does to each of the IDs. With a nil stream, all are missing.
func (c *Call) deleteEntries(s *stream.Stream, p parser, remove func(stream.ID, stream.Policy) stream.Outcome) error {
	policy, args := p.deletions()
	if p.err != nil {
		return p.err
	}
	c.Out.Array(len(args))
	if s == nil {
		for range args {
			c.Out.Int(deletionCodes[stream.Missing])
		}
		return nil
	}
	ids, err := parseStreamIDs(args)
	if err != nil {
		return err
	}
	if err := c.checkGroupWork(s, policy, int64(len(ids))); err != nil {
		return err
	}
	length, size := s.Len(), s.Size()
	for _, id := range ids {
		c.Out.Int(deletionCodes[remove(id, policy)])
	}
	if s.Len() < length {
		c.save(c.Args[1], s, event.XDel)
	} else if s.Size() < size { // only pending entries went
		c.save(c.Args[1], s, event.Silent)
	}
	return nil
}

// deletions reads the policy and the IDS clause, in either order.
func (p *parser) deletions() (policy stream.Policy, ids [][]byte) {
	var refs streamPolicy
	for p.more() {
		if p.option("IDS", 1) {
			ids = p.list(p.atLeast(1, errIDCount), errors.New("ERR The `numids` parameter must match the number of arguments"))
		} else if !refs.parse(p) {
			p.fail(errSyntax)
		}
	}
	if ids == nil {
		p.fail(errors.New("ERR IDS option is required"))
	}
	return refs.policy, ids
}

var errIDCount = errors.New("ERR Number of IDs must be a positive integer")
