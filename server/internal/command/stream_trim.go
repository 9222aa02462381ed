package command

import (
	"errors"

	"github.com/fakestash/fakestash/internal/upstash"
	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store/stream"
)

// XTRIM key (MAXLEN | MINID) [= | ~] threshold [LIMIT count] [KEEPREF | DELREF | ACKED]
func xtrim(c *Call) error {
	p := c.parse(2)
	var trim streamTrim
	for p.more() {
		if !trim.parse(&p) {
			p.fail(errSyntax)
		}
	}
	if trim.by == trimNothing && trim.limit == 0 {
		p.fail(errors.New("ERR syntax error, XTRIM must be called with a trimming strategy"))
	}
	p.fail(trim.check())
	if p.err != nil {
		return p.err
	}
	s, err := open[stream.Stream](c, c.Args[1])
	if err != nil {
		return err
	}
	if err := c.checkTrimWork(s, &trim); err != nil {
		return err
	}
	c.Notes.Trims = true
	c.Out.Int(trim.apply(c, s))
	return nil
}

type trimStrategy uint8

const (
	trimNothing trimStrategy = iota
	trimByLength
	trimByID
)

// streamTrim is the trimming clause of XADD and XTRIM.
type streamTrim struct {
	by      trimStrategy
	maxLen  int64
	minID   stream.ID
	rough   bool
	limit   int64 // 0 is none
	limited bool  // LIMIT was given, even as 0
	refs    streamPolicy
}

// parse reads one option of the clause, and reports whether one was next.
func (t *streamTrim) parse(p *parser) bool {
	switch {
	case p.option("MAXLEN", 1):
		t.choose(p, trimByLength)
		t.maxLen = p.int()
		if t.maxLen < 0 {
			p.fail(errors.New("ERR The MAXLEN argument must be >= 0."))
		}
	case p.option("MINID", 1):
		t.choose(p, trimByID)
		t.minID = p.streamID()
	case p.option("LIMIT", 1):
		t.limit = p.int()
		t.limited = true
		if t.limit < 0 {
			p.fail(errors.New("ERR The LIMIT argument must be >= 0."))
		}
	default:
		return t.refs.parse(p)
	}
	return true
}

func (t *streamTrim) choose(p *parser, by trimStrategy) {
	if t.by != trimNothing {
		p.fail(errors.New("ERR syntax error, MAXLEN and MINID options at the same time are not compatible"))
	}
	t.by = by
	t.rough = p.option("~", 1)
	if !t.rough {
		p.option("=", 1)
	}
}

func (t *streamTrim) check() error {
	switch {
	case t.limit != 0 && t.by == trimNothing:
		return errors.New("ERR syntax error, LIMIT cannot be used without specifying a trimming strategy")
	case t.limited && !t.rough:
		return errors.New("ERR syntax error, LIMIT cannot be used without the special ~ option")
	}
	return nil
}

// apply trims the stream at the command's key, and returns how many entries it removed.
//
// Redis's ~ drops whole blocks. Upstash's waits until the excess is large and then
// trims exactly. MINID gets the slack of a MAXLEN that would keep the same entries.
func (t *streamTrim) apply(c *Call, s *stream.Stream) int64 {
	length := int64(s.Len())
	excess := t.excess(s)
	last := stream.MaxID
	if t.by == trimByID {
		last, _ = t.minID.Prev()
	}
	if excess <= 0 || t.rough && excess <= c.trimSlack(length-excess) {
		return 0
	}
	removed := s.Trim(last, min(excess, zeroIsAll(t.limit)), t.refs.policy)
	if removed > 0 {
		c.save(c.Args[1], s, event.XTrim)
	}
	return removed
}

// excess returns how many entries are past the threshold, which may be negative.
func (t *streamTrim) excess(s *stream.Stream) int64 {
	switch t.by {
	case trimByLength:
		return int64(s.Len()) - t.maxLen
	case trimByID:
		return int64(s.Below(t.minID))
	}
	return 0
}

func (c *Call) trimSlack(threshold int64) int64 {
	if c.TrimSlack != nil {
		return c.TrimSlack(threshold)
	}
	return upstash.TrimSlack(threshold)
}
