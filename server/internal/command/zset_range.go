package command

import (
	"bytes"
	"errors"
	"math"
	"strconv"

	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/zset"
)

var (
	errScoreBound = errors.New("ERR min or max is not a float")
	errLexBound   = errors.New("ERR min or max not valid string range item")
)

// zrangeBy is what the two ends of a range are.
type zrangeBy uint8

const (
	byRank zrangeBy = iota
	byScore
	byLex
)

// zbound is one end of a range.
type zbound struct {
	rank      int64
	score     float64
	member    string
	beyond    int // -1 or 1 for the name before or after all others
	exclusive bool
}

func (by zrangeBy) parseBound(arg []byte) (b zbound, err error) {
	text, exclusive := bytes.CutPrefix(arg, []byte("("))
	b.exclusive = exclusive
	switch {
	case by == byRank:
		b.rank, err = parseInt(arg)
	case by == byScore:
		b.score, err = parseScoreBound(text)
	case exclusive || bytes.HasPrefix(arg, []byte("[")):
		b.member = dense.View(arg[1:])
	case is(arg, "-"):
		b.beyond = -1
	case is(arg, "+"):
		b.beyond = 1
	default:
		err = errLexBound
	}
	return b, err
}

// parseScoreBound is more lenient than parseFloat, as in Redis: it takes nothing
// at all as 0, leading space, and numbers too large or small for a float64.
func parseScoreBound(text []byte) (float64, error) {
	if len(text) == 0 {
		return 0, nil
	}
	text = bytes.TrimLeft(text, cSpace)
	score, err := parseFloat(text)
	if err == nil {
		return score, nil
	}
	score, err = strconv.ParseFloat(dense.View(text), 64)
	if math.IsInf(score, 0) || score == 0 && err == nil && !bytes.ContainsRune(text, '_') {
		return score, nil
	}
	return 0, errScoreBound
}

// cut returns the number of elements before a score or name, or with
// including, up to and including it.
func (by zrangeBy) cut(z *zset.Set, b zbound, including bool) int {
	switch {
	case by == byScore:
		return z.ScoreRank(b.score, including)
	case b.beyond < 0:
		return 0
	case b.beyond > 0:
		return z.Len()
	}
	return z.NameRank(b.member, including)
}

// ranks returns the sorted set at key, and which of its ranks, [from, to), lie
// between two bounds.
func (by zrangeBy) ranks(c *Call, key, lower, upper []byte) (z *zset.Set, from, to int, err error) {
	low, err := by.parseBound(lower)
	if err != nil {
		return nil, 0, 0, err
	}
	high, err := by.parseBound(upper)
	if err != nil {
		return nil, 0, 0, err
	}
	z, err = open[zset.Set](c, key)
	if err != nil {
		return nil, 0, 0, err
	}
	if by == byRank {
		from, to = window(low.rank, high.rank, z.Len())
	} else {
		from, to = by.cut(z, low, low.exclusive), by.cut(z, high, !high.exclusive)
	}
	return z, from, max(from, to), nil
}

// ZCOUNT key min max
// ZLEXCOUNT key min max
func (by zrangeBy) zcount(c *Call) error {
	_, from, to, err := by.ranks(c, c.Args[1], c.Args[2], c.Args[3])
	c.Out.Count(to - from)
	return err
}

// ZREMRANGEBYRANK key start stop
// ZREMRANGEBYSCORE key min max
// ZREMRANGEBYLEX key min max
func (by zrangeBy) zremrange(c *Call) error {
	z, from, to, err := by.ranks(c, c.Args[1], c.Args[2], c.Args[3])
	if err != nil {
		return err
	}
	if to > from {
		z.RemoveRange(from, to)
		c.workOn(to-from, lookUpTime)
		c.save(c.Args[1], z, [...]event.Event{event.ZRemRangeByRank, event.ZRemRangeByScore, event.ZRemRangeByLex}[by])
	}
	c.Out.Count(to - from)
	return nil
}

// zrangeQuery holds the options of ZRANGE, and of the older commands that fix some of them.
type zrangeQuery struct {
	general       bool // takes BYSCORE, BYLEX and REV
	stores        bool
	by            zrangeBy
	reverse       bool
	withScores    bool
	offset, count int64
}

// ZRANGE key start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count] [WITHSCORES]
// ZREVRANGE key start stop [WITHSCORES]
// Z[REV]RANGEBYSCORE key start stop [WITHSCORES] [LIMIT offset count]
// Z[REV]RANGEBYLEX key start stop [LIMIT offset count]
func (q zrangeQuery) zrange(c *Call) error {
	z, from, to, err := q.ranks(c, 1)
	if err != nil {
		return err
	}
	w := c.startElements(to-from, q.withScores)
	for e := range z.Range(from, to, q.reverse) {
		w.write(e)
	}
	return nil
}

// ZRANGESTORE destination source start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count]
func zrangestore(c *Call) error {
	q := zrangeQuery{general: true, stores: true}
	z, from, to, err := q.ranks(c, 2)
	if err != nil {
		return err
	}
	return c.storeSortedSet(c.Args[1], zset.Collect(to-from, z.Range(from, to, false)), event.ZRangeStore)
}

// ranks reads the query that starts with the key at pos, and returns the
// ascending ranks, [from, to), that it selects.
func (q *zrangeQuery) ranks(c *Call, pos int) (z *zset.Set, from, to int, err error) {
	if err := q.parse(c.parse(pos + 3)); err != nil {
		return nil, 0, 0, err
	}
	lower, upper := c.Args[pos+1], c.Args[pos+2]
	if q.reverse && q.by != byRank {
		lower, upper = upper, lower
	}
	z, from, to, err = q.by.ranks(c, c.Args[pos], lower, upper)
	if err != nil {
		return nil, 0, 0, err
	}
	if q.reverse && q.by == byRank {
		from, to = z.Len()-to, z.Len()-from
	}
	if q.offset < 0 || q.offset >= int64(to-from) {
		return z, 0, 0, nil
	}
	skip := int(q.offset)
	n := to - from - skip
	if q.count >= 0 {
		n = int(min(q.count, int64(n)))
	}
	if q.reverse {
		return z, to - skip - n, to - skip, nil
	}
	return z, from + skip, from + skip + n, nil
}

func (q *zrangeQuery) parse(p parser) error {
	q.count = -1
	for p.more() {
		switch {
		case !q.stores && p.flag("WITHSCORES"):
			q.withScores = true
		case p.option("LIMIT", 2):
			q.offset, q.count = p.int(), p.int()
		case q.general && !q.reverse && p.flag("REV"):
			q.reverse = true
		case q.general && q.by == byRank && p.flag("BYSCORE"):
			q.by = byScore
		case q.general && q.by == byRank && p.flag("BYLEX"):
			q.by = byLex
		default:
			p.fail(errSyntax)
		}
	}
	// Upstash's ZRANGE and ZRANGESTORE take LIMIT by rank. ZREVRANGE is as in Redis.
	if q.by == byRank && !q.general {
		q.offset = 0
		if q.count != -1 {
			p.fail(errors.New("ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX"))
		}
	}
	if q.by == byLex && q.withScores {
		p.fail(errors.New("ERR syntax error, WITHSCORES not supported in combination with BYLEX"))
	}
	return p.err
}
