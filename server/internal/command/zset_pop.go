package command

import (
	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store/zset"
)

// zsetEnd is the end of a sorted set that a command starts from.
type zsetEnd bool

const (
	lowest  zsetEnd = false
	highest zsetEnd = true
)

// rank converts between an ascending rank and one counted from this end.
func (end zsetEnd) rank(z *zset.Set, rank int) int {
	if end == highest {
		return z.Len() - 1 - rank
	}
	return rank
}

func (end zsetEnd) event() event.Event {
	if end == highest {
		return event.ZPopMax
	}
	return event.ZPopMin
}

// pop moves n elements of z, which is at key and has that many, into the reply.
// Unless it is nil, open is called before each member and score.
func (end zsetEnd) pop(c *Call, key []byte, z *zset.Set, n int, open func()) {
	for range n {
		if open != nil {
			open()
		}
		writeElement(c.Out, z.RemoveAt(end.rank(z, 0)))
	}
	if n > 0 {
		c.save(key, z, end.event())
	}
}

// ZPOPMIN key [count]
// ZPOPMAX key [count]
func (end zsetEnd) zpop(c *Call) error {
	count, counted, err := c.parsePopCount()
	if err != nil {
		return err
	}
	z, err := open[zset.Set](c, c.Args[1])
	if err != nil {
		return err
	}
	n := int(min(count, int64(z.Len())))
	if counted {
		c.Out.Pairs(n)
		end.pop(c, c.Args[1], z, n, c.Out.Pair)
	} else {
		c.Out.Array(2 * n)
		end.pop(c, c.Args[1], z, n, nil)
	}
	return nil
}

// BZPOPMIN key [key ...] timeout
// BZPOPMAX key [key ...] timeout
func (end zsetEnd) bzpop(c *Call) error {
	return blockingPop(c, func(key []byte, z *zset.Set) {
		c.Out.Array(3)
		c.Out.Bulk(key)
		end.pop(c, key, z, 1, nil)
	})
}

// ZMPOP numkeys key [key ...] <MIN | MAX> [COUNT count]
// BZMPOP timeout numkeys key [key ...] <MIN | MAX> [COUNT count]
func zmpop(c *Call) error {
	m, err := c.parseMultiPop("MIN", "MAX")
	if err != nil {
		return err
	}
	return popFirst(c, m.keys, m.timeout, func(key []byte, z *zset.Set) {
		n := int(min(m.count, int64(z.Len())))
		c.Out.Array(2)
		c.Out.Bulk(key)
		c.Out.Array(n)
		zsetEnd(m.second).pop(c, key, z, n, func() { c.Out.Array(2) })
	})
}
