package command

import (
	"errors"
	"math"
	"strconv"

	"github.com/fakestash/fakestash/internal/upstash"
	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/glob"
)

// This file holds what hashes, sets and sorted sets share: scans and random picks.

var errInvalidCursor = errors.New("ERR invalid cursor")

// scanOptions are the options of every scan.
type scanOptions struct {
	pattern *glob.Pattern // nil matches everything
	count   int64
}

func newScanOptions() scanOptions { return scanOptions{count: 10} }

// parse reads MATCH or COUNT, and reports whether one was next.
func (o *scanOptions) parse(p *parser) bool {
	switch {
	case p.option("MATCH", 1):
		var err error
		o.pattern, err = glob.Compile(dense.View(p.next()))
		p.fail(err)
	case p.option("COUNT", 1):
		if o.count = p.int(); o.count < 1 {
			p.fail(errSyntax)
		}
	default:
		return false
	}
	return true
}

func parseCursor(arg []byte) (uint64, error) {
	cursor, err := parseUint(dense.View(arg))
	if err != nil {
		return 0, errInvalidCursor
	}
	return cursor, nil
}

// writeCursor starts the reply of a scan.
func (c *Call) writeCursor(cursor uint64) {
	var scratch [20]byte
	c.Out.Array(2)
	c.Out.Bulk(strconv.AppendUint(scratch[:0], cursor, 10))
}

// scanMembers answers with one page of a collection. Each member is followed by
// what value writes, unless value is nil. A small collection is one page, as in Redis.
func scanMembers[V any](c *Call, t *dense.Table[V], cursor uint64, o scanOptions, value func(V)) {
	count := int(min(o.count, int64(t.Len())))
	if t.Len() <= dense.Ordered {
		count = t.Len()
	}
	page, next := t.Page(cursor, count)
	c.Notes.Scanned = t.Len()
	c.writeCursor(next)
	c.Out.Later(c.Out.Array, func() (n int) {
		for _, item := range page {
			c.workOn(1, elementTime)
			c.workOnBytes(len(item.Key))
			if !o.pattern.Match(item.Key) {
				continue
			}
			c.Out.String(item.Key)
			if n++; value != nil {
				value(item.Value)
				n++
			}
		}
		return n
	})
}

const (
	maxRepeats      = 1 << 22 // bounds a negative count when no plan does
	measuredRepeats = 1 << 20 // beyond it, a reply that cannot fit is refused without learning its exact size
)

// pick chooses positions among n members: count distinct ones, or with a
// negative count that many with repeats. It takes O(count) time.
func (c *Call) pick(n int, count int64) ([]int, error) {
	if n == 0 {
		return nil, nil
	}
	rng := c.random()
	if count < 0 {
		const leastReply = int64(len("$0\r\n\r\n"))
		repeats := -max(count, -math.MaxInt64/leastReply)
		if repeats > measuredRepeats {
			if err := upstash.CheckRequest(c.Plan, repeats*leastReply); err != nil {
				return nil, err
			}
		}
		if repeats > maxRepeats {
			return nil, errors.New("ERR value is out of range")
		}
		positions := make([]int, repeats)
		for i := range positions {
			positions[i] = rng.IntN(n)
		}
		return positions, nil
	}
	if count >= int64(n/8) {
		return rng.Perm(n)[:min(count, int64(n))], nil
	}
	positions, taken := make([]int, 0, count), make(map[int]bool, count)
	for len(positions) < int(count) {
		if pos := rng.IntN(n); !taken[pos] {
			positions, taken[pos] = append(positions, pos), true
		}
	}
	return positions, nil
}
