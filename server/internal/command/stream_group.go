package command

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/stream"
)

var errGroupNeedsKey = errors.New("ERR The XGROUP subcommand requires the key to exist. " +
	"Note that for CREATE you may want to use the MKSTREAM option to create an empty stream automatically.")

// XGROUP CREATE key group (id | $) [MKSTREAM]
func xgroupCreate(c *Call) error {
	create := len(c.Args) > 5
	for _, option := range c.Args[5:] {
		if !is(option, "MKSTREAM") {
			return c.errSubcommandSyntax()
		}
	}
	s, g, err := c.findGroup(c.Args[2], c.Args[3])
	switch {
	case err != nil:
		return err
	case s == nil && !create:
		return errGroupNeedsKey
	case s == nil:
		s = new(stream.Stream)
	}
	id, err := groupPosition(s, c.Args[4], parseStreamID)
	if err != nil {
		return err
	}
	if g != nil {
		return errors.New("BUSYGROUP Consumer Group name already exists")
	}
	s.AddGroup(string(c.Args[3]), id)
	c.save(c.Args[2], s, event.XGroupCreate)
	c.Out.OK()
	return nil
}

// XGROUP SETID key group (id | $) [ENTRIESREAD entries-read]
func xgroupSetID(c *Call) error {
	read, err := c.parseEntriesRead()
	if err != nil {
		return err
	}
	s, g, err := c.managedGroup()
	if err != nil {
		return err
	}
	id, err := groupPosition(s, c.Args[4], parseStreamBound)
	if err != nil {
		return err
	}
	g.MoveTo(id, min(read, s.Added()))
	c.save(c.Args[2], s, event.XGroupSetID)
	c.Out.OK()
	return nil
}

// parseEntriesRead reads SETID's option. Upstash's reference leaves it out, but
// its Python SDK's tests send it and expect OK.
func (c *Call) parseEntriesRead() (int64, error) {
	p := c.parse(5)
	read := int64(stream.Unknown)
	if p.option("ENTRIESREAD", 1) {
		read = p.int()
		if read < stream.Unknown {
			p.fail(errors.New("ERR value for ENTRIESREAD must be positive or -1"))
		}
	}
	if p.more() {
		p.fail(c.errSubcommandSyntax())
	}
	return read, p.err
}

func groupPosition(s *stream.Stream, arg []byte, parse func([]byte, uint64) (stream.ID, error)) (stream.ID, error) {
	if is(arg, "$") {
		return s.LastID(), nil
	}
	return parse(arg, 0)
}

// XGROUP DESTROY key group
func xgroupDestroy(c *Call) error {
	s, g, err := c.findGroup(c.Args[2], c.Args[3])
	if s == nil {
		return cmp.Or(err, errGroupNeedsKey)
	}
	if g != nil {
		s.DeleteGroup(g)
		c.save(c.Args[2], s, event.XGroupDestroy)
	}
	c.Out.Flag(g != nil)
	return nil
}

// XGROUP CREATECONSUMER key group consumer
func xgroupCreateConsumer(c *Call) error {
	s, g, err := c.managedGroup()
	if err != nil {
		return err
	}
	missing := g.Consumer(dense.View(c.Args[4])) == nil
	if missing {
		c.touchConsumer(c.Args[2], s, g, c.Args[4])
	}
	c.Out.Flag(missing)
	return nil
}

// XGROUP DELCONSUMER key group consumer
func xgroupDelConsumer(c *Call) error {
	s, g, err := c.managedGroup()
	if err != nil {
		return err
	}
	before := g.Pending.Len()
	if consumer := g.Consumer(dense.View(c.Args[4])); consumer != nil {
		g.DeleteConsumer(consumer)
		c.save(c.Args[2], s, event.XGroupDelConsumer)
	}
	c.Out.Count(before - g.Pending.Len())
	return nil
}

// touchConsumer returns a consumer, which it creates if need be, and notes that it
// was seen now. The caller saves the stream when it is done with it.
func (c *Call) touchConsumer(key []byte, s *stream.Stream, g *stream.Group, name []byte) *stream.Consumer {
	consumer := g.Consumer(dense.View(name))
	if consumer == nil {
		consumer = g.AddConsumer(string(name), c.Now)
		c.save(key, s, event.XGroupCreateConsumer)
	}
	consumer.SetSeenAt(c.Now)
	return consumer
}

// managedGroup returns the stream and group that an XGROUP subcommand names, which must exist.
func (c *Call) managedGroup() (*stream.Stream, *stream.Group, error) {
	s, g, err := c.findGroup(c.Args[2], c.Args[3])
	if s == nil {
		err = cmp.Or(err, errGroupNeedsKey)
	} else if g == nil {
		err = fmt.Errorf("NOGROUP No such consumer group '%s' for key name '%s'", c.Args[3], c.Args[2])
	}
	return s, g, err
}

// needGroup is findGroup for a group that must exist. The error ends with where.
func (c *Call) needGroup(key, name []byte, where string) (*stream.Stream, *stream.Group, error) {
	s, g, err := c.findGroup(key, name)
	if g == nil && err == nil {
		err = fmt.Errorf("NOGROUP No such key '%s' or consumer group '%s'%s", key, name, where)
	}
	return s, g, err
}

// findGroup returns the stream at key and its group. Either is nil if it is missing.
func (c *Call) findGroup(key, name []byte) (*stream.Stream, *stream.Group, error) {
	s, err := find[stream.Stream](c, key)
	if s == nil {
		return nil, nil, err
	}
	return s, s.Group(dense.View(name)), nil
}
