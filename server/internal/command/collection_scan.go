package command

import (
	"errors"
	"strconv"

	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/glob"
)

// This file holds HSCAN, SSCAN and ZSCAN, and the options and cursors that SCAN shares with them.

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
		o.count = p.int()
		if o.count < 1 {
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
			n++
			if value != nil {
				value(item.Value)
				n++
			}
		}
		return n
	})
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
	p := c.parse(3)
	o := newScanOptions()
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
