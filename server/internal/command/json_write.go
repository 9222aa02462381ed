package command

import (
	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/jsondoc"
)

// JSON.SET key path value [NX | XX]
func jsonSet(c *jsonCall) error {
	key := c.Args[1]
	path := c.path()
	text := c.text()
	when := jsondoc.Always
	if c.args.flag("NX") {
		when = jsondoc.IfMissing
	} else if c.args.flag("XX") {
		when = jsondoc.IfPresent
	}
	if err := c.args.done(); err != nil {
		return err
	}
	doc, exists, err := c.destination(key, path)
	switch {
	case err != nil:
		return err
	case exists:
		c.job.Set(doc, path, text, when)
	case when != jsondoc.IfPresent:
		c.job.Set(doc, path, text, jsondoc.Always)
	}
	if c.job.Changed() {
		c.Out.OK()
	} else {
		c.Out.Null()
	}
	return c.commit(doc, event.JSONSet)
}

// destination returns the document in which to set a path, and whether the key
// exists. For the root that is a new document.
func (c *jsonCall) destination(key []byte, path jsondoc.Path) (*jsondoc.Doc, bool, error) {
	if path.Root() {
		exists, err := c.hasKind(key, store.JSON)
		return new(jsondoc.Doc), exists, err
	}
	doc, err := find[jsondoc.Doc](c.Call, key)
	if doc == nil && err == nil {
		err = errJSONNotRoot
	}
	return doc, true, err
}

// JSON.MSET key path value [key path value ...]
func jsonMSet(c *jsonCall) error {
	if len(c.Args)%3 != 1 {
		return c.Spec.errArity()
	}
	docs := map[string]*jsondoc.Doc{} // a triple sees the work of those before it
	c.args = c.parse(1)
	for c.args.more() && c.job.Err() == nil {
		key := c.args.next()
		path := c.path()
		text := c.text()
		doc := docs[string(key)]
		err := c.args.err
		if doc == nil && err == nil {
			doc, _, err = c.destination(key, path)
		}
		if err != nil {
			return err
		}
		docs[string(key)] = doc
		c.job.Set(doc, path, text, jsondoc.Always)
	}
	if err := c.checkChanges(); err != nil {
		return err
	}
	for i := 1; i < len(c.Args); i += 3 {
		c.save(c.Args[i], docs[string(c.Args[i])], event.JSONMSet)
	}
	c.Out.OK()
	return nil
}

// JSON.MERGE key path value
func jsonMerge(c *jsonCall) error {
	path := c.path()
	patch := c.text()
	doc, err := c.doc(c.Args[1])
	switch {
	case err != nil:
		return err
	case doc == nil && !path.Root():
		return errJSONNotRoot
	case doc == nil:
		doc = new(jsondoc.Doc)
	}
	c.job.Merge(doc, path, patch)
	c.Out.OK()
	return c.commit(doc, event.JSONMerge)
}

// JSON.DEL key [path]
// JSON.FORGET key [path]
func jsonDel(c *jsonCall) error {
	key := c.Args[1]
	path := c.path()
	if path.Root() && c.args.done() == nil {
		exists, err := c.hasKind(key, store.JSON)
		if exists {
			c.Tx.Remove(key, event.JSONDel)
		}
		c.Out.Flag(exists)
		return err
	}
	doc, err := c.doc(key)
	if doc == nil {
		c.Out.Int(0)
		return err
	}
	c.Out.Count(c.job.Delete(doc, path))
	return c.commit(doc, event.JSONDel)
}

// JSON.CLEAR key [path]
func jsonClear(c *jsonCall) error {
	path := c.path()
	doc, err := c.existing()
	if err != nil {
		return err
	}
	c.Out.Count(c.job.Clear(doc, path))
	return c.commit(doc, event.JSONClear)
}

// JSON.TOGGLE key path
func jsonToggle(c *jsonCall) error {
	return c.update(c.listPath(), jsondoc.Boolean, event.JSONToggle, func(n *jsondoc.Node) {
		c.job.Toggle(n)
		c.Out.Flag(n.Bool())
	})
}

// JSON.STRAPPEND key path value
func jsonStrAppend(c *jsonCall) error {
	path := c.path()
	text := c.text()
	suffix := c.operand(text)
	if suffix != nil && suffix.Type() != jsondoc.String {
		return errJSONType(jsondoc.String, suffix)
	}
	return c.update(path, jsondoc.String, event.JSONStrAppend, func(n *jsondoc.Node) {
		c.job.Append(n, suffix, text)
		c.length(n)
	})
}

// JSON.NUMINCRBY key path value
// JSON.NUMMULTBY key path value
func jsonCalculate(why event.Event, apply func(j *jsondoc.Job, n, by *jsondoc.Node)) func(*jsonCall) error {
	return func(c *jsonCall) error {
		path := c.path()
		by := c.operand(c.text())
		if by != nil && !by.Type().Numeric() {
			return errJSONType(jsondoc.Number, by)
		}
		doc, err := c.existing()
		if err != nil {
			return err
		}
		s := c.selection(path, c.job.FindOnce(doc, path))
		for i := range s.Matches {
			switch m := &s.Matches[i]; {
			case m.Type().Numeric():
				apply(&c.job, m, by)
			case path.Legacy:
				return errJSONType(jsondoc.Number, m)
			default:
				*m = jsondoc.Node{}
			}
		}
		if s.Bare {
			s.Matches = s.Matches[len(s.Matches)-1:]
		}
		c.Out.Bulk(c.job.Print(jsondoc.Format{}, s))
		return c.commit(doc, why)
	}
}
