package command

import (
	"errors"
	"math"

	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store/array"
	"github.com/fakestash/fakestash/store/dense"
)

// This file holds the commands that use an array's cursor.

// ARNEXT key
func arnext(c *Call, a *array.Array) {
	if a.Next() > array.MaxIndex {
		c.Out.Null()
	} else {
		c.writeIndex(a.Next())
	}
}

// ARSEEK key index
func arseek(c *Call) error {
	next, err := parseUint(dense.View(c.Args[2]))
	if err != nil {
		return errArrayIndex
	}
	a, err := find[array.Array](c, c.Args[1])
	if a != nil {
		a.Seek(next)
		c.save(c.Args[1], a, event.ARSeek)
	}
	c.Out.Flag(a != nil)
	return err
}

// ARINSERT key value [value ...]
func arinsert(c *Call) error {
	a, err := open[array.Array](c, c.Args[1])
	if err != nil {
		return err
	}
	if !slotsFit(a.Next(), len(c.Args)-2) {
		return errors.New("ERR insert index overflow")
	}
	c.appendValues(a, a.Next(), math.MaxUint64, c.Args[2:], event.ARInsert)
	return nil
}

// appendValues stores values from an index on, in a ring of some size, and answers with the last index.
func (c *Call) appendValues(a *array.Array, next, size uint64, values [][]byte, why event.Event) {
	for _, value := range values {
		next %= size
		a.Set(next, dense.View(value))
		next++
	}
	a.Seek(next)
	c.save(c.Args[1], a, why)
	c.writeIndex(next - 1)
}

// newest returns the index before the cursor, or with no cursor the highest. The array is not empty.
func newest(a *array.Array) uint64 {
	if a.Next() == 0 {
		return a.Span() - 1
	}
	return a.Next() - 1
}

// ARRING key size value [value ...]
func arring(c *Call) error {
	p := c.parse(2)
	size := p.atLeast(math.MinInt64, errors.New("ERR invalid size"))
	if size <= 0 {
		p.fail(errors.New("ERR size must be positive"))
	}
	a, err := c.openArray(&p)
	if err != nil {
		return err
	}
	c.Notes.Trims = true
	// The old size is not stored. As in Redis, it is taken to be the span.
	ring := uint64(size)
	span := a.Span()
	next := a.Next()
	wrapped := 0 < next && next < span
	if ring < span || ring > span && wrapped {
		c.workOn(a.Len(), compareTime)
		last := newest(a) % span
		next = a.Run(last, ring)
		a.Unwind(last, next)
	}
	c.appendValues(a, next, ring, p.rest, event.ARRing)
	return nil
}

// ARLASTITEMS key count [REV]
func arlastitems(c *Call) error {
	p := c.parse(2)
	count := p.atLeast(math.MinInt64, errors.New("ERR invalid COUNT"))
	if p.err == nil && count <= 0 {
		c.Out.Array(0)
		return nil
	}
	if len(p.rest) > 1 {
		return c.Spec.errArity()
	}
	newestFirst := p.flag("REV")
	p.fail(p.done())
	a, err := c.openArray(&p)
	if err != nil {
		return err
	}
	n := uint64(min(count, int64(a.Len())))
	c.Out.Array(int(n))
	if n == 0 {
		return nil
	}
	// From the newest item, the walk goes down to index 0, and then wraps around to the highest index.
	last := newest(a)
	top := a.Span() - 1
	before := min(n, last+1)
	if newestFirst {
		c.writeWithHoles(a, last, last+1-before)
	}
	after := n - before
	switch {
	case after == 0:
	case newestFirst:
		c.writeWithHoles(a, top, top+1-after)
	default:
		c.writeWithHoles(a, top+1-after, top)
	}
	if !newestFirst {
		c.writeWithHoles(a, last+1-before, last)
	}
	return nil
}
