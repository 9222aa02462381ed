package command

import (
	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store/jsondoc"
)

// JSON.ARRLEN key [path]
func jsonArrLen(c *jsonCall) error { return c.inspectArrays(c.listPath(), c.length) }

// JSON.ARRINDEX key path value [start [stop]]
func jsonArrIndex(c *jsonCall) error {
	path := c.listPath()
	value := c.operand(c.text())
	start := c.index(0)
	stop := c.index(0)
	return c.inspectArrays(path, func(n *jsondoc.Node) { c.Out.Count(c.job.Index(n, value, start, stop)) })
}

func (c *jsonCall) inspectArrays(path jsondoc.Path, reply func(*jsondoc.Node)) error {
	doc, err := c.existing()
	if err == nil {
		c.answer(doc, path, c.only(jsondoc.Array, path, reply))
	}
	return err
}

// JSON.ARRAPPEND key path value [value ...]
func jsonArrAppend(c *jsonCall) error {
	return c.insert(c.listPath(), event.JSONArrAppend, (*jsondoc.Node).Len)
}

// JSON.ARRINSERT key path index value [value ...]
func jsonArrInsert(c *jsonCall) error {
	path := c.listPath()
	index := c.index(0)
	return c.insert(path, event.JSONArrInsert, func(*jsondoc.Node) int { return index })
}

// insert puts the remaining arguments into each array.
func (c *jsonCall) insert(path jsondoc.Path, why event.Event, index func(*jsondoc.Node) int) error {
	var texts []*jsondoc.Text
	for c.args.more() {
		texts = append(texts, c.text())
	}
	return c.update(path, jsondoc.Array, why, func(n *jsondoc.Node) {
		c.job.Insert(n, index(n), texts)
		c.length(n)
	})
}

// JSON.ARRPOP key [path [index]]
func jsonArrPop(c *jsonCall) error {
	path := c.listPath()
	index := c.index(-1)
	return c.update(path, jsondoc.Array, event.JSONArrPop, func(n *jsondoc.Node) {
		popped := c.job.Pop(n, index)
		if popped != nil {
			c.Out.Bulk(c.job.Print(jsondoc.Format{}, jsondoc.Selection{Matches: []jsondoc.Node{*popped}, Bare: true}))
		} else {
			c.Out.Null()
		}
	})
}

// JSON.ARRTRIM key path start stop
func jsonArrTrim(c *jsonCall) error {
	path := c.listPath()
	start := c.args.int()
	stop := c.args.int()
	return c.update(path, jsondoc.Array, event.JSONArrTrim, func(n *jsondoc.Node) {
		from, to := window(start, stop, n.Len())
		c.job.Trim(n, from, to)
		c.length(n)
	})
}
