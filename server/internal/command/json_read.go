package command

import (
	"strconv"

	"github.com/fakestash/fakestash/store/jsondoc"
)

// JSON.GET key [INDENT indent] [NEWLINE newline] [SPACE space] [path ...]
func jsonGet(c *jsonCall) error {
	format, names, paths := jsonGetOptions(c)
	doc, err := c.doc(c.Args[1])
	if doc == nil {
		c.Out.Null()
		return err
	}
	legacy := true // one JSONPath among them gives every path an array
	for _, path := range paths {
		legacy = legacy && path.Legacy
	}
	selections := make([]jsondoc.Selection, len(paths))
	for i, path := range paths {
		path.Legacy = legacy
		selections[i] = c.selection(path, c.job.Find(doc, path))
		selections[i].Name = names[i]
	}
	c.Out.Bulk(c.job.Print(format, selections...))
	return nil
}

func jsonGetOptions(c *jsonCall) (format jsondoc.Format, names []string, paths []jsondoc.Path) {
	seen := map[string]bool{}
	for c.args.more() {
		switch {
		case c.args.option("INDENT", 1):
			format.Indent = string(c.args.next())
		case c.args.option("NEWLINE", 1):
			format.Newline = string(c.args.next())
		case c.args.option("SPACE", 1):
			format.Space = string(c.args.next())
		case seen[string(c.args.rest[0])]:
			c.args.next()
		default:
			name := string(c.args.rest[0])
			seen[name] = true
			names = append(names, name)
			paths = append(paths, c.path())
		}
	}
	if paths == nil {
		return format, []string{""}, []jsondoc.Path{c.path()}
	}
	return format, names, paths
}

// JSON.MGET key [key ...] path
func jsonMGet(c *jsonCall) error {
	last := len(c.Args) - 1
	path, err := jsondoc.ParsePath(c.Args[last])
	if err != nil {
		return err
	}
	c.Out.Array(last - 1)
	for _, key := range c.Args[1:last] {
		v, err := c.value(key)
		if err != nil {
			return err
		}
		doc, ok := v.(*jsondoc.Doc)
		if !ok {
			c.Out.Null()
			continue
		}
		matches := c.job.Find(doc, path)
		if path.Legacy && len(matches) == 0 {
			c.Out.Null()
		} else {
			c.Out.Bulk(c.job.Print(jsondoc.Format{}, c.selection(path, matches)))
		}
	}
	return nil
}

// inspect answers for the matches in the first key, or with null if it is missing.
func (c *jsonCall) inspect(path jsondoc.Path, reply func(*jsondoc.Node)) error {
	doc, err := c.doc(c.Args[1])
	if doc == nil {
		c.Out.Null()
		return err
	}
	c.answer(doc, path, reply)
	return nil
}

// JSON.TYPE key [path]
func jsonType(c *jsonCall) error {
	path := c.path()
	doc, err := c.doc(c.Args[1])
	if doc == nil || path.Legacy && len(c.job.Find(doc, path)) == 0 {
		c.Out.Null()
		return err
	}
	c.answer(doc, path, func(n *jsondoc.Node) { c.Out.String(n.Type().String()) })
	return nil
}

// JSON.OBJLEN key [path]
// JSON.STRLEN key [path]
func jsonLen(of jsondoc.Type) func(*jsonCall) error {
	return func(c *jsonCall) error {
		path := c.path()
		return c.inspect(path, c.only(of, path, c.length))
	}
}

func (c *jsonCall) length(n *jsondoc.Node) { c.Out.Count(n.Len()) }

// JSON.OBJKEYS key [path]
func jsonObjKeys(c *jsonCall) error {
	path := c.listPath()
	return c.inspect(path, c.only(jsondoc.Object, path, func(n *jsondoc.Node) {
		c.Out.Array(n.Len())
		for name := range n.Children() {
			if c.job.Visit(name) {
				c.Out.String(name)
			}
		}
	}))
}

// JSON.RESP key [path]
func jsonResp(c *jsonCall) error { return c.inspect(c.path(), c.resp) }

func (c *jsonCall) resp(n *jsondoc.Node) {
	if !c.job.Visit(n.Text()) {
		return
	}
	switch n.Type() {
	case jsondoc.Null:
		c.Out.Null()
	case jsondoc.Boolean:
		c.Out.Status(strconv.FormatBool(n.Bool()))
	case jsondoc.Integer:
		c.Out.Int(n.Int())
	case jsondoc.Number, jsondoc.String:
		c.Out.String(n.Text())
	case jsondoc.Array:
		c.Out.Array(1 + n.Len())
		c.Out.Status("[")
	case jsondoc.Object:
		c.Out.Array(1 + 2*n.Len())
		c.Out.Status("{")
	}
	for name, child := range n.Children() {
		if n.Type() == jsondoc.Object && c.job.Visit(name) {
			c.Out.String(name)
		}
		c.resp(&child)
	}
}

// JSON.DEBUG MEMORY key [path]
func jsonDebugMemory(c *jsonCall) error {
	key := c.args.next()
	path := c.path()
	doc, err := c.doc(key)
	switch {
	case err != nil:
		return err
	case doc != nil:
		c.answer(doc, path, func(n *jsondoc.Node) { c.Out.Int(n.Memory()) })
	case path.Legacy:
		c.Out.Int(0)
	default:
		c.Out.Array(0)
	}
	return nil
}

// JSON.DEBUG HELP
func jsonDebugHelp(c *Call) error {
	c.Out.Strings([]string{"MEMORY <key> [path] - reports memory usage", "HELP                - this message"})
	return nil
}
