package replay

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/redcon"

	"github.com/fakestash/fakestash/server"
)

const (
	patience = time.Minute // for a reply: far longer than any stall in the article
	readSize = 64 << 10
)

// client is a RESP2 connection, for one goroutine at a time.
type client struct {
	lab  *lab
	conn net.Conn
	buf  []byte
	next int // where in buf the next reply starts
}

// reply is valid until its client reads another.
type reply struct {
	raw  []byte
	took time.Duration
}

// connect opens a connection, under a name that labels its lane in a timeline.
func (l *lab) connect(s *server.Server, name string) *client {
	conn, err := l.dial(s)
	if err == nil {
		context.AfterFunc(l.ctx, func() { _ = conn.Close() })
	}
	l.check(err)
	c := &client{lab: l, conn: conn}
	c.do("CLIENT", "SETNAME", name)
	return c
}

func (l *lab) dial(s *server.Server) (net.Conn, error) {
	if l.inMemory {
		return s.Dial(l.ctx, "", "")
	}
	return new(net.Dialer).DialContext(l.ctx, "tcp", s.Addr())
}

func appendCommand(b []byte, args ...string) []byte {
	b = redcon.AppendArray(b, len(args))
	for _, arg := range args {
		b = redcon.AppendBulkString(b, arg)
	}
	return b
}

// try runs a command that may be refused.
func (c *client) try(args ...string) reply {
	request := appendCommand(nil, args...)
	began := time.Now()
	c.write(request)
	raw := c.read()
	return reply{raw, time.Since(began)}
}

// do runs a command that must succeed.
func (c *client) do(args ...string) reply { return c.accepted(c.try(args...)) }

// pipeline sends n commands, which must succeed, and then reads their replies.
func (c *client) pipeline(requests []byte, n int) time.Duration {
	began := time.Now()
	c.write(requests)
	for range n {
		c.accepted(reply{raw: c.read()})
	}
	return time.Since(began)
}

func (c *client) accepted(r reply) reply {
	if text := r.refusal(); text != "" {
		c.lab.check(fmt.Errorf("a command that should work was refused: %s", text))
	}
	return r
}

func (c *client) write(b []byte) {
	c.lab.check(c.conn.SetDeadline(time.Now().Add(patience)))
	_, err := c.conn.Write(b)
	c.lab.check(err)
}

// read returns the next reply. It steps over one element at a time, since
// parsing from the start whenever a piece arrives would take quadratic time.
func (c *client) read() []byte {
	if c.next == len(c.buf) {
		c.buf, c.next = c.buf[:0], 0
	}
	start := c.next
	for missing := 1; missing > 0; {
		if size, items := nextElement(c.buf[c.next:]); size > 0 {
			c.next += size
			missing += items - 1
			continue
		}
		c.buf = slices.Grow(c.buf, readSize)
		n, err := c.conn.Read(c.buf[len(c.buf):cap(c.buf)])
		c.lab.check(err)
		c.buf = c.buf[:len(c.buf)+n]
	}
	return c.buf[start:c.next]
}

// nextElement measures a plain value, or an array's header and the items that
// it announces. The size is 0 if it has not all arrived.
func nextElement(b []byte) (size, items int) {
	if len(b) == 0 || b[0] != redcon.Array {
		size, _ = redcon.ReadNextRESP(b)
		return size, 0
	}
	count, _, whole := bytes.Cut(b[1:], []byte("\r\n"))
	if !whole {
		return 0, 0
	}
	items, _ = strconv.Atoi(string(count))
	return len(count) + len("*\r\n"), max(items, 0)
}

func (r reply) value() redcon.RESP {
	_, v := redcon.ReadNextRESP(r.raw)
	return v
}

// refusal returns the text of an error reply, and nothing for any other.
func (r reply) refusal() string {
	if r.raw[0] != redcon.Error {
		return ""
	}
	return r.value().String()
}

func (r reply) int() int { return int(r.value().Int()) }

// items returns the items of an array, or of an array nested in it at a path of positions.
func (r reply) items(path ...int) []redcon.RESP {
	items := itemsOf(r.value())
	for _, i := range path {
		if i >= len(items) {
			return nil
		}
		items = itemsOf(items[i])
	}
	return items
}

func itemsOf(v redcon.RESP) []redcon.RESP {
	var items []redcon.RESP
	if v.Type == redcon.Array {
		v.ForEach(func(item redcon.RESP) bool {
			items = append(items, item)
			return true
		})
	}
	return items
}
