package command

import (
	"errors"

	"github.com/fakestash/fakestash/internal/upstash"
	"github.com/fakestash/fakestash/server/internal/db"
	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store/str"
)

var stringCommands = []row{
	{"APPEND", 3, Writes | Fast, first(Grow), appendString},
	{"DECR", 2, Writes | Fast, first(Grow), decr},
	{"DECRBY", 3, Writes | Fast, first(Grow), decrby},
	{"DELEX", -2, Writes | Fast, delexKeys, delex},
	{"DIGEST", 2, Reads | Fast, first(Read), digest},
	{"GET", 2, Reads | Fast, first(Read), get},
	{"GETDEL", 2, Writes | Fast, first(Edit), getdel},
	{"GETEX", -2, Writes | Fast, first(Edit), getex},
	{"GETRANGE", 4, Reads, first(Read), getrange},
	{"GETSET", 3, Writes | Fast, both(first(Read), first(Replace)), getset},
	{"INCR", 2, Writes | Fast, first(Grow), incr},
	{"INCRBY", 3, Writes | Fast, first(Grow), incrby},
	{"INCRBYFLOAT", 3, Writes | Fast, first(Grow), incrbyfloat},
	{"MGET", -2, Reads | Fast, span(1, -1, 1, Read), mget},
	{"MSET", -3, Writes, span(1, -2, 2, Replace), mset},
	{"MSETEX", -4, Writes, counted(1, 2, Replace), msetex},
	{"MSETNX", -3, Writes, span(1, -2, 2, Replace), msetnx},
	{"PSETEX", 4, Writes, first(Replace), setex(inMillis)},
	{"SET", -3, Writes, setKeys, setString},
	{"SETEX", 4, Writes, first(Replace), setex(inSeconds)},
	{"SETNX", 3, Writes | Fast, first(Replace), msetnx},
	{"SETRANGE", 4, Writes, first(Grow), setrange},
	{"STRLEN", 2, Reads | Fast, first(Read), strlen},
	{"SUBSTR", 4, Reads, first(Read), getrange},
}

// maxStringSize bounds a string whatever the plan allows, as in Redis.
const maxStringSize = 512 << 20

var errStringSize = errors.New("ERR string exceeds maximum allowed size (proto-max-bulk-len)")

// stringBytes returns the string at key, which is empty if there is none.
func (c *Call) stringBytes(key []byte) ([]byte, error) {
	s, err := find[str.String](c, key)
	if s == nil {
		return nil, err
	}
	return s.Bytes, nil
}

// writeString answers with s, which may be nil.
func (c *Call) writeString(s *str.String) {
	if s == nil {
		c.Out.Null()
	} else {
		c.Out.Bulk(s.Bytes)
	}
}

// padString makes s at least size bytes long, unless that is over a limit.
func (c *Call) padString(s *str.String, size int64) error {
	if size <= s.Size() {
		return nil
	}
	if size > maxStringSize {
		return errStringSize
	}
	if err := upstash.CheckRecord(c.Plan, size); err != nil {
		return err
	}
	c.workOnNewBytes(size - s.Size())
	s.Pad(int(size))
	return nil
}

// GET key
func get(c *Call) error {
	s, err := find[str.String](c, c.Args[1])
	c.writeString(s)
	return err
}

// MGET key [key ...]
func mget(c *Call) error {
	c.Out.Array(len(c.Args) - 1)
	for _, key := range c.Args[1:] {
		s, err := find[str.String](c, key)
		if err != nil && !errors.Is(err, errWrongType) {
			return err
		}
		c.writeString(s)
	}
	return nil
}

// GETDEL key
func getdel(c *Call) error {
	if err := get(c); err != nil {
		return err
	}
	c.remove(c.Args[1])
	return nil
}

// GETEX key [EX seconds | PX milliseconds | EXAT time | PXAT time | PERSIST]
func getex(c *Call) error {
	var ttl ttlOption
	key := c.Args[1]
	p := c.parse(2)
	for ttl.parse(&p, "PERSIST") {
	}
	if err := p.done(); err != nil {
		return err
	}
	if err := get(c); err != nil {
		return err
	}
	if !c.exists(key) {
		return nil
	}
	if ttl.timed() {
		at, err := ttl.expireAt(c)
		if err != nil {
			return err
		}
		c.expireKey(key, at)
	} else if ttl.keepOrPersist {
		c.persistKey(key)
	}
	return nil
}

// STRLEN key
func strlen(c *Call) error {
	b, err := c.stringBytes(c.Args[1])
	c.Out.Count(len(b))
	return err
}

// GETRANGE key start end
func getrange(c *Call) error {
	p := c.parse(2)
	start, end := p.int(), p.int()
	if p.err != nil {
		return p.err
	}
	b, err := c.stringBytes(c.Args[1])
	from, to := stringWindow(start, end, int64(len(b)))
	c.Out.Bulk(b[from:to])
	return err
}

// APPEND key value
func appendString(c *Call) error {
	s, err := open[str.String](c, c.Args[1])
	if err != nil {
		return err
	}
	if len(s.Bytes)+len(c.Args[2]) > maxStringSize {
		return errStringSize
	}
	end := s.Size()
	s.Bytes = append(s.Bytes, c.Args[2]...)
	c.Tx.Patch(c.Args[1], s, event.Append, db.Range{From: end, To: s.Size()})
	c.Out.Int(s.Size())
	return nil
}

// SETRANGE key offset value
func setrange(c *Call) error {
	key, value := c.Args[1], c.Args[3]
	offset, err := parseInt(c.Args[2])
	if err != nil {
		return err
	}
	if offset < 0 {
		return errors.New("ERR offset is out of range")
	}
	s, err := open[str.String](c, key)
	if err != nil {
		return err
	}
	if len(value) > 0 {
		if err := c.padString(s, min(offset, maxStringSize)+int64(len(value))); err != nil {
			return err
		}
		s.Own()
		copy(s.Bytes[offset:], value)
		c.Tx.Patch(key, s, event.SetRange, db.Range{From: offset, To: offset + int64(len(value))})
	}
	c.Out.Int(s.Size())
	return nil
}
