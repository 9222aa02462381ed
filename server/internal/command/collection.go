package command

import (
	"errors"
	"math"

	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/dense"
)

// This file holds the bodies that the commands of several collections share.

// withValue makes a handler of a body that has nothing to check but its key's type.
func withValue[T any, P valueOf[T]](body func(*Call, P)) func(*Call) error {
	return func(c *Call) error {
		v, err := open[T, P](c, c.Args[1])
		if err == nil {
			body(c, v)
		}
		return err
	}
}

// HLEN | LLEN | SCARD | XLEN | ZCARD key
func countElements[P store.Value](c *Call, v P) { c.Out.Count(v.Len()) }

// changeEach calls change with each argument after the key, and answers with the
// number of calls that changed v.
func (c *Call) changeEach(v store.Value, why event.Event, change func(arg []byte) bool) {
	changed := 0
	for _, arg := range c.Args[2:] {
		if change(arg) {
			changed++
		}
	}
	if changed > 0 {
		c.save(c.Args[1], v, why)
	}
	c.Out.Count(changed)
}

// scanCollection runs `key cursor [MATCH pattern] [COUNT count]` on a table of
// the key's value. See [scanMembers] for value.
func scanCollection[T, V any, P valueOf[T]](c *Call, table func(P) *dense.Table[V], value func(V)) error {
	cursor, err := parseCursor(c.Args[2])
	if err != nil {
		return err
	}
	v, err := open[T, P](c, c.Args[1])
	if err != nil {
		return err
	}
	p, o := c.parse(3), newScanOptions()
	for p.more() && v.Len() > 0 { // Redis reads no options for a missing key
		switch {
		case o.parse(&p):
		case !p.flag("NOVALUES"):
			p.fail(errSyntax)
		case store.KindOf(v) != store.Hash:
			p.fail(errors.New("ERR NOVALUES option can only be used in HSCAN"))
		default:
			value = nil
		}
	}
	if p.err == nil {
		scanMembers(c, table(v), cursor, o, value)
	}
	return p.err
}

// tableOf is a pointer to a collection T whose members have values of type V.
type tableOf[T, V any] interface {
	valueOf[T]
	Table() *dense.Table[V]
}

// sampleCollection runs `key [count [withValues]]`, which picks members at
// random. The option, if the command has one, pairs each with what value writes.
func sampleCollection[T, V any, P tableOf[T, V]](c *Call, withValues string, value func(V)) error {
	p, count := c.parse(2), int64(1)
	counted := p.more()
	if counted {
		count = p.negatable()
	}
	paired := value != nil && p.flag(withValues)
	if err := p.done(); err != nil {
		return err
	}
	if paired && max(count, -count) > math.MaxInt64/2 {
		return errors.New("ERR value is out of range")
	}
	v, err := open[T, P](c, c.Args[1])
	if err != nil {
		return err
	}
	positions, err := c.pick(v.Len(), count)
	switch {
	case paired:
		c.Out.Pairs(len(positions))
	case counted:
		c.Out.Array(len(positions))
	case v.Len() == 0:
		c.Out.Null()
	}
	items := v.Table().Items()
	for _, pos := range positions {
		if paired {
			c.Out.Pair()
		}
		if c.Out.String(items[pos].Key); paired {
			value(items[pos].Value)
		}
	}
	return err
}
