package tcp

import (
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fakestash/fakestash/internal/nudge"
)

const (
	// A client may write a whole pipeline before it reads, so replies queue up to
	// maxBacklog. Then its commands wait, and it is dropped if it reads nothing for stuckAfter.
	maxBacklog = 256 << 20
	stuckAfter = 5 * time.Second

	pieceSize = 128 << 10
)

// piece is what one write sends.
type piece struct {
	data []byte
	size int
	lent bool // data is a part of a reply's buffer, so the piece is full and is not recycled
}

var pieces = sync.Pool{New: func() any { return &piece{data: make([]byte, pieceSize)} }}

var errSlowClient = errors.New("the client does not read its replies")

// outbox holds the replies that the socket could not take at once.
type outbox struct {
	sent    chan struct{} // nudged after each write
	backlog atomic.Int64  // bytes queued or being written
	failed  atomic.Bool

	mu      sync.Mutex // guards the rest
	queue   []*piece
	writing bool
}

func (c *conn) backlog() int64 { return c.out.backlog.Load() }

// send writes p, or queues it. It never waits for the client. It queues a copy,
// unless the caller has given p up.
func (c *conn) send(p []byte, givenUp bool) {
	if c.backlog() == 0 {
		p = p[c.socket.TryWrite(p):]
	}
	out := &c.out
	if len(p) == 0 || out.failed.Load() {
		return
	}
	out.backlog.Add(int64(len(p)))
	out.mu.Lock()
	defer out.mu.Unlock()
	for ; givenUp && len(p) >= pieceSize; p = p[pieceSize:] {
		out.queue = append(out.queue, &piece{p[:pieceSize], pieceSize, true})
	}
	for len(p) > 0 {
		if len(out.queue) == 0 || out.queue[len(out.queue)-1].size == pieceSize {
			out.queue = append(out.queue, pieces.Get().(*piece))
		}
		last := out.queue[len(out.queue)-1]
		n := copy(last.data[last.size:], p)
		last.size, p = last.size+n, p[n:]
	}
	if !out.writing {
		out.writing = true
		c.helpers.Go(c.writeQueue)
	}
}

func (c *conn) writeQueue() {
	out := &c.out
	for p := out.next(); p != nil; p = out.next() {
		if _, err := c.net.Write(p.data[:p.size]); err != nil {
			out.failed.Store(true)
			c.drop()
		}
		out.backlog.Add(-int64(p.size))
		if !p.lent {
			p.size = 0
			pieces.Put(p)
		}
		nudge.Send(out.sent)
	}
}

// next returns the piece to write, or nil when the writer should end.
func (out *outbox) next() (p *piece) {
	out.mu.Lock()
	defer out.mu.Unlock()
	out.writing = len(out.queue) > 0
	if out.writing {
		p, out.queue[0], out.queue = out.queue[0], nil, out.queue[1:]
	}
	return p
}

// awaitBacklog waits until no more than limit bytes are unsent.
func (c *conn) awaitBacklog(limit int64) error {
	for c.backlog() > limit {
		select {
		case <-c.out.sent:
		case <-time.After(stuckAfter):
			return c.dropSlow()
		}
	}
	if c.out.failed.Load() {
		return net.ErrClosed
	}
	return nil
}

func (c *conn) dropSlow() error {
	c.service.CountDropped()
	c.drop()
	return errSlowClient
}
