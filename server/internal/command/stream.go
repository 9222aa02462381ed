package command

import (
	"errors"
	"math"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/store/stream"
)

// Reading and claiming are Edit, not Grow, so that consumers can drain a full database.
var streamCommands = []row{
	{"XACK", -4, Writes | Fast, first(Edit), xack},
	{"XACKDEL", -6, Writes | Fast, first(Edit), xackdel},
	{"XADD", -5, Writes | Fast, first(Grow), xadd},
	{"XAUTOCLAIM", -6, Writes | Fast, first(Edit), xautoclaim},
	{"XCLAIM", -6, Writes | Fast, first(Edit), xclaim},
	{"XDEL", -3, Writes | Fast, first(Edit), xdel},
	{"XDELEX", -5, Writes | Fast, first(Edit), xdelex},
	{"XGROUP CREATE", -5, Writes, at(2, Grow), xgroupCreate},
	{"XGROUP CREATECONSUMER", 5, Writes, at(2, Grow), xgroupCreateConsumer},
	{"XGROUP DELCONSUMER", 5, Writes, at(2, Edit), xgroupDelConsumer},
	{"XGROUP DESTROY", 4, Writes, at(2, Edit), xgroupDestroy},
	{"XGROUP SETID", -5, Writes, at(2, Edit), xgroupSetID},
	{"XINFO CONSUMERS", 4, Reads, at(2, Read), xinfoConsumers},
	{"XINFO GROUPS", 3, Reads, at(2, Read), xinfoGroups},
	{"XINFO STREAM", -3, Reads, at(2, Read), xinfoStream},
	{"XLEN", 2, Reads | Fast, first(Read), xlen},
	{"XPENDING", -3, Reads, first(Read), xpending},
	{"XRANGE", -4, Reads, first(Read), xrange},
	{"XREAD", -4, Reads | Blocks, streamKeys(Read), xread},
	{"XREADGROUP", -7, Writes | Blocks, streamKeys(Edit), xreadgroup},
	{"XREVRANGE", -4, Reads, first(Read), xrevrange},
	{"XTRIM", -4, Writes, first(Edit), xtrim},
}

// XADD key [NOMKSTREAM] [KEEPREF | DELREF | ACKED] [(MAXLEN | MINID) [= | ~] threshold [LIMIT count]] (* | id) field value [field value ...]
func xadd(c *Call) error {
	p := c.parse(2)
	var trim streamTrim
	var want newStreamID
	create := true
	for p.more() {
		if p.flag("NOMKSTREAM") {
			create = false
		} else if !trim.parse(&p) {
			want = p.newStreamID()
			break
		}
	}
	switch p.fail(trim.check()); {
	case p.err != nil:
		return p.err
	case len(p.rest) == 0 || len(p.rest)%2 != 0:
		return c.Spec.errArity()
	case want == newStreamID{}:
		return errors.New("ERR The ID specified in XADD must be greater than 0-0")
	}
	s, err := open[stream.Stream](c, c.Args[1])
	if err != nil {
		return err
	}
	if !create && !c.exists(c.Args[1]) {
		c.Out.Null()
		return nil
	}
	id, err := want.after(s.LastID(), c.Now)
	if err != nil {
		return err
	}
	s.Add(id, p.rest)
	c.Notes.Trims = trim.by != trimNothing
	c.save(c.Args[1], s, "xadd")
	trim.apply(c, s)
	c.writeStreamID(id)
	return nil
}

// XLEN key
func xlen(c *Call) error {
	s, err := open[stream.Stream](c, c.Args[1])
	if err != nil {
		return err
	}
	c.Out.Count(s.Len())
	return nil
}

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
	if p.fail(trim.check()); p.err != nil {
		return p.err
	}
	s, err := open[stream.Stream](c, c.Args[1])
	if err != nil {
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
		if t.maxLen = p.int(); t.maxLen < 0 {
			p.fail(errors.New("ERR The MAXLEN argument must be >= 0."))
		}
	case p.option("MINID", 1):
		t.choose(p, trimByID)
		t.minID = p.streamID()
	case p.option("LIMIT", 1):
		if t.limit, t.limited = p.int(), true; t.limit < 0 {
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
	if t.by, t.rough = by, p.option("~", 1); !t.rough {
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
	length, last := int64(s.Len()), stream.MaxID
	var excess int64
	switch t.by {
	case trimByLength:
		excess = length - t.maxLen
	case trimByID:
		excess = int64(s.Below(t.minID))
		last, _ = t.minID.Prev()
	}
	if excess <= 0 || t.rough && excess <= limits.TrimSlack(length-excess) {
		return 0
	}
	removed := s.Trim(last, min(excess, zeroIsAll(t.limit)), t.refs.policy)
	if removed > 0 {
		c.save(c.Args[1], s, "xtrim")
	}
	return removed
}

// zeroIsAll turns a count in which 0 means no bound into a plain bound.
func zeroIsAll(count int64) int64 {
	if count == 0 {
		return math.MaxInt64
	}
	return count
}
