package command

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server/internal/acl"
	"github.com/fakestash/fakestash/server/internal/pubsub"
	"github.com/fakestash/fakestash/server/internal/resp"
	"github.com/fakestash/fakestash/server/internal/script"
	"github.com/fakestash/fakestash/store"
)

// Database is the state that all clients share.
type Database struct {
	Keys    store.Keyspace
	Hub     pubsub.Hub
	Scripts script.Runtime
	Users   *acl.Users
}

// Engine is what a handler asks of the engine, on behalf of its client.
type Engine interface {
	// Changed records a change to a key, whose value is now v, or nil if it is
	// gone or only its TTL changed. The event is the keyspace notification's name.
	// Without one, the change is stored but tells no WATCH, waiter or subscriber.
	Changed(key []byte, v store.Value, event string)
	// Created announces that a key is new. Changed follows.
	Created(key []byte)
	// Reload brings a cold key into memory while the command keeps its locks.
	Reload(key []byte) error
	// Flush removes every key. The command holds the global lock.
	Flush()
	// Seed returns the seed of the command's random choices.
	Seed() uint64
	// Time returns the server's time, which stands still inside a script or EXEC.
	Time() time.Time
	// Waited returns how long the client's commands have waited for reloads, in all.
	Waited() time.Duration
	// Context ends when the server closes.
	Context() context.Context
	// Nested runs one call of a script under the script's locks, and writes its
	// reply to out. If it fails, it writes nothing.
	Nested(args [][]byte, out *resp.Reply) error

	Multi() error
	Exec() error
	Discard() error
	Watch(keys [][]byte) error
	Unwatch()
	// Reset drops the client's transaction, watches and login.
	Reset()

	// Clients returns the RESP connections, oldest first.
	Clients() []*Client
	Stats() Stats
}

// Stats are the server's counters, for INFO.
type Stats struct {
	Clients, Connections, DroppedClients int64
	Commands, Reads, Writes              int64
	OpsPerSecond                         int64
	Hits, Misses                         int64
	ExpiredKeys, EvictedKeys             int64
	Eviction                             bool // a full database deletes keys
}

// Notes is what a handler tells the engine beyond its reply.
type Notes struct {
	Hits, Misses int
	Cut          bool  // the plan's default count ended a stream read early
	Trims        bool  // the command bounds the length of what it adds to
	Pending      int64 // entries now pending for a consumer that read more while it had some
	PendingAt    int   // which of the command's keys has them
	Scanned      int   // size of the collection that HSCAN, SSCAN or ZSCAN paged
	Rerun        bool  // set by the engine: the read has run once, and sent its notifications
	Wait         Wait  // set with [ErrBlocked]
}

// Wait is what a blocked command waits for.
type Wait struct {
	Keys    [][]byte
	Kind    store.Kind
	Timeout int64 // milliseconds; 0 is for ever
}

// Call is one run of a command.
type Call struct {
	*Database
	Engine Engine
	Client *Client
	Plan   *limits.Plan

	Spec     *Spec
	Args     [][]byte // the name first; valid only during the call
	Out      *resp.Reply
	Now      int64 // the server's time in Unix milliseconds
	MayBlock bool  // false inside a script or EXEC, and once the timeout has passed
	Notes    Notes

	// TrimSlack, unless nil, replaces [limits.TrimSlack], so that a replay can keep the rule it was written under.
	TrimSlack func(threshold int64) int64

	program *script.Program // resolved by Script
	pcg     rand.PCG
	rng     *rand.Rand
}

// ErrBlocked is the result of a command that must wait for [Notes.Wait]. The
// engine runs it again, with the same Args, when one of the keys may serve it.
var ErrBlocked = errors.New("blocked")

// Run runs the command's handler. After an error, the caller drops whatever was written.
func (c *Call) Run() error { return c.Spec.run(c) }

// block waits for a value of the given kind at one of the keys. Where the
// command may not wait, it answers with a null array.
func (c *Call) block(keys [][]byte, kind store.Kind, timeout int64) error {
	if !c.MayBlock {
		c.Out.NullArray()
		return nil
	}
	c.Notes.Wait = Wait{keys, kind, timeout}
	return ErrBlocked
}

// random returns the source of the command's random choices. A handler calls
// it once, and uses no other, so that a seed or the journal repeats them.
func (c *Call) random() *rand.Rand {
	if c.rng == nil {
		c.rng = rand.New(&c.pcg)
	}
	c.pcg.Seed(c.Engine.Seed(), 0)
	return c.rng
}

// CheckReply refuses a reply of the given size if it is over the plan's limit or our own.
func (c *Call) CheckReply(size int64) error {
	if err := c.Plan.CheckRequest(size); err != nil || size <= resp.MaxSize {
		return err
	}
	return fmt.Errorf("ERR %d bytes is more than fakestash handles in one command or reply, which is %d", size, resp.MaxSize)
}
