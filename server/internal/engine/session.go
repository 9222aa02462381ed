package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server/internal/acl"
	"github.com/fakestash/fakestash/server/internal/command"
	"github.com/fakestash/fakestash/server/internal/resp"
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/dense"
)

// Kind is the way by which a session's commands arrive.
type Kind uint8

// The kinds of session.
const (
	RESP   Kind = iota // a connection, by TCP or in memory
	REST               // one HTTP request
	Direct             // the Go API, which skips limits, faults and the meter
)

// Origin describes a client.
type Origin struct {
	Kind      Kind
	Addr      string
	LocalAddr string
	User      *acl.User // nil makes a RESP client log in; Direct is always the default user
	Link      Link      // nil unless the kind is RESP
}

// Link is what the engine asks of a connection while a command waits.
type Link interface {
	// Flush sends the replies so far, without waiting for the client.
	Flush()
	// Watch returns a context that ends when the client leaves, until stop is called.
	Watch() (ctx context.Context, stop func())
	// Gone reports whether the client has left, even if Watch has yet to notice.
	Gone() bool
}

// Session is one client's sequence of commands. One goroutine uses it.
type Session struct {
	command.Client
	// Out collects the replies. The transport sends and resets it between
	// commands, and from within Link.Flush.
	Out resp.Reply

	e    *Engine
	kind Kind
	link Link
	plan *limits.Plan

	initialUser *acl.User
	steering    bool // inside RunSpecial

	owner      store.Owner
	exclusive  bool  // every lock that is held is held alone
	micros     int64 // the time of the command, read after locking
	top        frame // the client's command
	current    *frame
	grew       bool // the command has stored or reloaded a value
	pinned     []string
	reloading  time.Duration         // spent waiting for reloads
	changed    dense.Table[struct{}] // keys on which commands are blocked, each once
	waiter     *waiter               // set while the command is blocked
	takesTurns bool                  // from its first wait until it leaves the round that serves it

	tx      transaction
	pace    pace
	trail   trail
	entries entries
}

// frame is one command in progress: the client's, one inside its EXEC, or a script's call.
type frame struct {
	command.Call
	keys     []command.Key
	rules    command.ScriptRules // of a Scripted command
	size     int64               // the sum of Args
	changes  int                 // how often it has changed a key
	seed     uint64              // what it drew from Seed, if it did
	declared declaredKeys        // of a Scripted command
	inner    *frame              // reused for the commands that it runs

	replyAt       int   // where in Out it starts
	replySize     int64 // as RESP2
	replyElements int
}

// noLimits is the plan of Direct sessions.
var noLimits limits.Plan

// Open starts a session, which the caller must Close.
func (e *Engine) Open(origin Origin) (*Session, error) {
	s := &Session{e: e, kind: origin.Kind, link: origin.Link}
	s.Addr, s.LocalAddr, s.Since = origin.Addr, origin.LocalAddr, e.Clock.Now()
	s.LastAt.Store(s.Since)
	s.Queued.Store(-1)
	if s.kind == Direct {
		origin.User = e.Users.Default()
	}
	s.User.Store(origin.User)
	s.initialUser = origin.User
	s.top.Call = command.Call{Database: &e.Database, Engine: s, Client: &s.Client}
	s.owner.BeforeWait = s.beforeLockWait

	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ctx.Err() != nil {
		return nil, ErrClosed
	}
	e.lastID++
	s.ID, s.owner.Client = e.lastID, e.lastID
	if s.kind == RESP {
		if err := e.Plan().CheckConnections(int64(len(e.clients)) + 1); err != nil {
			e.observeRefusal(err)
			return nil, err
		}
		e.clients[s.ID] = &s.Client
		e.stats.connections.Add(1)
	}
	e.running.Add(1)
	return s, nil
}

// Close ends the session.
func (s *Session) Close() {
	s.Unwatch()
	if s.Subscriber.Listening() {
		s.e.Hub.Leave(&s.Subscriber)
	}
	if s.kind == RESP {
		s.e.mu.Lock()
		delete(s.e.clients, s.ID)
		s.e.mu.Unlock()
	}
	s.e.running.Done()
}

// RequestLimit returns the size above which a transport should measure a
// command without keeping it, and pass it to [Session.RefuseOversize].
func (s *Session) RequestLimit() int64 {
	return min(cmp.Or(s.limits().RequestSize, resp.MaxSize), resp.MaxSize)
}

func (s *Session) limits() *limits.Plan {
	if s.kind == Direct {
		return &noLimits
	}
	return s.e.Plan()
}

func (s *Session) now() int64 { return s.micros / 1000 }

// Time implements [command.Engine].
func (s *Session) Time() time.Time { return time.UnixMicro(s.micros) }

// Waited implements [command.Engine].
func (s *Session) Waited() time.Duration { return s.reloading }

// Context implements [command.Engine].
func (s *Session) Context() context.Context { return s.e.ctx }

// Seed implements [command.Engine].
func (s *Session) Seed() uint64 {
	if s.current.seed == 0 {
		s.current.seed = s.e.nextSeed()
	}
	return s.current.seed
}

func (e *Engine) nextSeed() uint64 {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.seeds.Uint64() | 1
}

// Reset implements [command.Engine].
func (s *Session) Reset() {
	s.endTransaction()
	s.User.Store(s.initialUser)
}

// Clients implements [command.Engine].
func (s *Session) Clients() []*command.Client {
	s.e.mu.Lock()
	defer s.e.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.e.clients), func(a, b *command.Client) int { return cmp.Compare(a.ID, b.ID) })
}

// Changed implements [command.Engine].
func (s *Session) Changed(key []byte, v store.Value, event string) {
	s.current.changes++
	s.grew = s.grew || v != nil
	if event != "" {
		s.announce(key, v, event)
	}
}

// Created implements [command.Engine].
func (s *Session) Created(key []byte) {
	s.e.watches.touch(key)
	s.e.Hub.Notify("new", key)
}

// announce tells of a change to all who watch, wait for or subscribe to the key.
func (s *Session) announce(key []byte, v store.Value, event string) {
	if !strings.HasPrefix(event, "xgroup-") { // WATCH guards a stream's entries, not its groups
		s.e.watches.touch(key)
	}
	if s.e.blocked.on(key) {
		s.noteChanged(string(key))
	}
	s.e.Hub.Notify(event, key)
	s.observeChange(key, v, event)
}

// Flush implements [command.Engine].
func (s *Session) Flush() {
	s.current.changes++
	s.e.watches.touchIf(func(key string) bool {
		e := s.e.Keys.Peek([]byte(key))
		return e.Exists()
	})
	for _, key := range s.e.blocked.keys() {
		s.noteChanged(key)
	}
	s.e.Keys.Flush()
}
