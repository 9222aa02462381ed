package command

import (
	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store"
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
