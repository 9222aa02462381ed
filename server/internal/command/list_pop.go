package command

import (
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/list"
)

// This file holds the list commands that take elements from an end, blocking or not.

var listMoveKeys = both(first(Edit), at(2, Grow))

// popElement answers with the element at one end of a list, and removes it.
func (c *Call) popElement(key []byte, l *list.List, end list.End) {
	c.Out.String(l.Pop(end))
	c.save(key, l, listPopEvents[end])
}

// popElements is popElement for an array of up to count elements.
func (c *Call) popElements(key []byte, l *list.List, end list.End, count int64) {
	n := int(min(count, int64(l.Len())))
	c.Out.Array(n)
	for range n {
		c.Out.String(l.Pop(end))
	}
	if n > 0 {
		c.save(key, l, listPopEvents[end])
	}
}

// LPOP | RPOP key [count]
func listPop(end list.End) func(*Call) error {
	return func(c *Call) error {
		if len(c.Args) > 3 {
			return c.Spec.errArity()
		}
		count, counted, err := c.parsePopCount()
		if err != nil {
			return err
		}
		l, err := find[list.List](c, c.Args[1])
		switch {
		case l == nil && counted:
			c.Out.NullArray()
		case l == nil:
			c.Out.Null()
		case counted:
			c.popElements(c.Args[1], l, end, count)
		default:
			c.popElement(c.Args[1], l, end)
		}
		return err
	}
}

// BLPOP | BRPOP key [key ...] timeout
func blockingListPop(end list.End) func(*Call) error {
	return func(c *Call) error {
		return blockingPop(c, func(key []byte, l *list.List) {
			c.Out.Array(2)
			c.Out.Bulk(key)
			c.popElement(key, l, end)
		})
	}
}

// LMPOP | BLMPOP [timeout] numkeys key [key ...] LEFT|RIGHT [COUNT count]
func lmpop(c *Call) error {
	m, err := c.parseMultiPop("LEFT", "RIGHT")
	if err != nil {
		return err
	}
	return popFirst(c, m.keys, m.timeout, func(key []byte, l *list.List) {
		c.Out.Array(2)
		c.Out.Bulk(key)
		c.popElements(key, l, listEnd(m.second), m.count)
	})
}

// LMOVE | BLMOVE source destination LEFT|RIGHT LEFT|RIGHT [timeout]
func lmove(c *Call) error {
	p := c.parse(3)
	from, to := listEnd(p.either("LEFT", "RIGHT")), listEnd(p.either("LEFT", "RIGHT"))
	return c.moveElement(&p, from, to)
}

// RPOPLPUSH | BRPOPLPUSH source destination [timeout]
func rpoplpush(c *Call) error {
	p := c.parse(3)
	return c.moveElement(&p, list.Right, list.Left)
}

// moveElement finishes a move, whose timeout, if it blocks, is next in p.
func (c *Call) moveElement(p *parser, from, to list.End) error {
	var timeout int64
	if c.Spec.Is(Blocks) {
		timeout = p.timeout(c.Now)
	}
	if p.err != nil {
		return p.err
	}
	source, err := find[list.List](c, c.Args[1])
	if source == nil {
		// A move that timed out answers with a null array, and one that never waited with a null.
		if err == nil && c.Spec.Is(Blocks) && (c.MayBlock || c.Client.Blocked.Load()) {
			return c.block(c.Args[1:2], store.List, timeout)
		}
		c.Out.Null()
		return err
	}
	destination, err := open[list.List](c, c.Args[2])
	if err != nil {
		return err
	}
	element := source.Pop(from)
	destination.Push(to, element)
	c.save(c.Args[2], destination, listPushEvents[to])
	c.save(c.Args[1], source, listPopEvents[from])
	c.Out.String(element)
	return nil
}
