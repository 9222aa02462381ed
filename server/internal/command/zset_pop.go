package command

import (
	"errors"

	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/zset"
)

// zsetEnd is the end of a sorted set that a command starts from.
type zsetEnd uint8

const (
	lowest zsetEnd = iota
	highest
)

// rank converts between an ascending rank and one counted from this end.
func (end zsetEnd) rank(z *zset.Set, rank int) int {
	if end == highest {
		return z.Len() - 1 - rank
	}
	return rank
}

// pop moves n elements of z, which is at key and has that many, into the reply:
// each as an array if nested, and otherwise as a bare member and score.
func (end zsetEnd) pop(c *Call, key []byte, z *zset.Set, n int, nested bool) {
	for range n {
		if nested {
			c.Out.Array(2)
		}
		writeElement(c.Out, z.RemoveAt(end.rank(z, 0)))
	}
	if n > 0 {
		c.save(key, z, [...]string{"zpopmin", "zpopmax"}[end])
	}
}

// ZPOPMIN key [count]
// ZPOPMAX key [count]
func (end zsetEnd) zpop(c *Call) error {
	if len(c.Args) > 3 {
		return errSyntax
	}
	p, count := c.parse(2), int64(1)
	if p.more() {
		count = p.atLeast(0, errNotPositive)
	}
	if p.err != nil {
		return p.err
	}
	z, err := open[zset.Set](c, c.Args[1])
	if err != nil {
		return err
	}
	n := int(min(count, int64(z.Len())))
	c.Out.Array(2 * n) // flat on Upstash, even in RESP3
	end.pop(c, c.Args[1], z, n, false)
	return nil
}

// BZPOPMIN key [key ...] timeout
// BZPOPMAX key [key ...] timeout
func (end zsetEnd) bzpop(c *Call) error {
	keys, p := c.Args[1:len(c.Args)-1], c.parse(len(c.Args)-1)
	timeout := p.timeout(c.Now)
	if p.err != nil {
		return p.err
	}
	key, z, err := firstSortedSet(c, keys)
	if err != nil {
		return err
	}
	if z == nil {
		return c.block(keys, store.SortedSet, timeout)
	}
	c.Out.Array(3)
	c.Out.Bulk(key)
	end.pop(c, key, z, 1, false)
	return nil
}

// ZMPOP numkeys key [key ...] <MIN | MAX> [COUNT count]
// BZMPOP timeout numkeys key [key ...] <MIN | MAX> [COUNT count]
func zmpop(c *Call) error {
	keys, end, count, timeout, err := parseZmpop(c)
	if err != nil {
		return err
	}
	key, z, err := firstSortedSet(c, keys)
	switch {
	case err != nil:
		return err
	case z == nil && c.Spec.Is(Blocks):
		return c.block(keys, store.SortedSet, timeout)
	case z == nil:
		c.Out.NullArray()
		return nil
	}
	n := int(min(count, int64(z.Len())))
	c.Out.Array(2)
	c.Out.Bulk(key)
	c.Out.Array(n)
	end.pop(c, key, z, n, true)
	return nil
}

func parseZmpop(c *Call) (keys [][]byte, end zsetEnd, count, timeout int64, err error) {
	p := c.parse(1)
	if c.Spec.Is(Blocks) {
		p.next()
	}
	n := p.atLeast(1, errors.New("ERR numkeys should be greater than 0"))
	if n >= int64(len(p.rest)) {
		p.fail(errSyntax)
	}
	if p.err == nil {
		keys, p.rest = p.rest[:n], p.rest[n:]
	}
	if p.flag("MAX") {
		end = highest
	} else if !p.flag("MIN") {
		p.fail(errSyntax)
	}
	if count = 1; p.option("COUNT", 1) {
		count = p.atLeast(1, errors.New("ERR count should be greater than 0"))
	}
	if err = p.done(); err == nil && c.Spec.Is(Blocks) {
		p = c.parse(1)
		timeout = p.timeout(c.Now)
		err = p.err
	}
	return keys, end, count, timeout, err
}

// firstSortedSet returns the first of the keys that exists, or a nil set.
func firstSortedSet(c *Call, keys [][]byte) ([]byte, *zset.Set, error) {
	for _, key := range keys {
		if z, err := find[zset.Set](c, key); z != nil || err != nil {
			return key, z, err
		}
	}
	return nil, nil, nil
}
