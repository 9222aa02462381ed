package command

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/fakestash/fakestash/server/internal/acl"
	"github.com/fakestash/fakestash/server/internal/pubsub"
)

// Client is one connection, as commands see it. Other goroutines may read all
// that it exports but Quitting.
type Client struct {
	ID        int64
	Addr      string
	LocalAddr string
	Since     int64 // when it connected, in Unix milliseconds

	User       atomic.Pointer[acl.User] // nil until it has logged in
	Last       atomic.Pointer[Spec]     // its latest command
	LastAt     atomic.Int64
	Blocked    atomic.Bool
	Queued     atomic.Int64 // commands queued since MULTI, or -1 outside a transaction
	Subscriber pubsub.Subscriber

	// Quitting asks the transport to close the connection after this reply.
	Quitting bool

	worked    time.Duration // the total of [Call.workOn]
	explained time.Duration // the total of [Call.explainTime]

	mu    sync.Mutex // guards label
	label Label
}

// Label is what a client has said of itself.
type Label struct {
	Name, Library, Version string
	RESP3                  bool
}

// Label returns what the client has said of itself.
func (c *Client) Label() Label {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.label
}

// SetLabel replaces the label. Only the client's own goroutine calls it.
func (c *Client) SetLabel(l Label) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.label = l
}
