// Package engine runs commands. RESP, REST and the Go API all enter one path:
//
//	look up -> authorize -> admit -> warm -> lock -> run -> unlock -> cap the reply -> account
//
// It also owns what spans commands: transactions, blocked commands, expiry,
// injected faults and the clock.
package engine

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/fakestash/fakestash/internal/nudge"
	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server/internal/acl"
	"github.com/fakestash/fakestash/server/internal/command"
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/tiering"
)

// ErrClosed is the error of whatever meets a server that is closing.
var ErrClosed = errors.New("ERR the server is closed")

// Config is what is fixed when a server starts.
type Config struct {
	Clock         *Clock
	Seed          uint64
	Token         string
	ReadOnlyToken string
	DataDir       string // "" keeps nothing

	Latency          Latency
	GlobalLocking    bool // one lock covers every command and reload
	StrictKeyLocking bool // every script is treated as flagged allow-key-locking
	Eviction         bool // a full database deletes keys to admit writes
}

// Engine is one database.
type Engine struct {
	Config
	command.Database
	Locks  store.Locks
	Tier   *tiering.Tier
	Faults Faults
	Meter  limits.Meter

	stats    stats
	plan     atomic.Pointer[limits.Plan]
	watches  watches
	blocked  blocked
	pacer    pacer
	observer observer
	tracer   tracer
	journal  journal
	queued   broadcast     // a command has begun to wait for a lock or a reload
	reap     chan struct{} // wakes the reaper

	ctx     context.Context
	stop    context.CancelCauseFunc
	running sync.WaitGroup // sessions and the reaper

	mu      sync.Mutex // guards the fields below
	lastID  int64
	clients map[int64]*command.Client // RESP connections
	seeds   rand.PCG
}

// New starts an engine.
func New(cfg Config, plan limits.Plan) (*Engine, error) {
	e := &Engine{Config: cfg, clients: map[int64]*command.Client{}, reap: make(chan struct{}, 1)}
	e.ctx, e.stop = context.WithCancelCause(context.Background())
	e.seeds.Seed(cfg.Seed, 0)
	e.Users = acl.NewUsers(cfg.Token, cfg.ReadOnlyToken)
	e.Locks.Queued = e.queued.signal
	e.Keys.Sooner = func() { nudge.Send(e.reap) }
	e.usePlan(plan)
	err := e.openStorage(tiering.Config{
		Keys: &e.Keys, Locks: &e.Locks, Clock: e.Clock, ReloadTime: e.reloadTime, Queued: e.queued.signal,
	})
	if err != nil {
		e.stop(ErrClosed)
		return nil, err
	}
	e.running.Go(e.reaper)
	return e, nil
}

// Stop ends every stall, delay and blocked command, and refuses new sessions.
func (e *Engine) Stop() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stop(ErrClosed)
	e.Database.Stop()
}

// Close stops the engine, waits until every session is closed, and closes the disk.
func (e *Engine) Close() error {
	e.Stop()
	e.running.Wait()
	return e.closeStorage()
}

// Context ends when the engine stops.
func (e *Engine) Context() context.Context { return e.ctx }

// Plan returns the limits in force. The caller must not change them.
func (e *Engine) Plan() *limits.Plan { return e.plan.Load() }

// SetPlan changes the limits, from the next command on.
func (e *Engine) SetPlan(plan limits.Plan) error {
	return e.maintain(func(*Session) error {
		e.usePlan(plan)
		e.Tier.Balance()
		return nil
	})
}

func (e *Engine) usePlan(plan limits.Plan) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.plan.Store(&plan)
	if plan.Memory != e.Keys.MemoryLimit() {
		e.Keys.SetMemoryLimit(plan.Memory)
	}
}

// Usage returns the month's usage so far.
func (e *Engine) Usage() limits.Usage {
	return limits.Usage{Commands: e.Meter.Commands.Load(), Bandwidth: e.Meter.Bandwidth.Load(), Storage: e.Keys.DataSize()}
}

// Evict moves a key's value to disk.
func (e *Engine) Evict(key string) error {
	return e.maintain(func(*Session) error { return e.Tier.Evict(key) })
}

// maintain does work that is no command in a session of its own, so that Close waits for it.
func (e *Engine) maintain(work func(*Session) error) error {
	s, err := e.Open(Origin{Kind: Direct})
	if err != nil {
		return err
	}
	defer s.Close()
	return work(s)
}

// broadcast wakes everyone who waits for the next time something happens.
type broadcast struct{ c atomic.Pointer[chan struct{}] }

// next returns a channel that the next signal closes.
func (b *broadcast) next() <-chan struct{} {
	for {
		if c := b.c.Load(); c != nil {
			return *c
		}
		b.c.CompareAndSwap(nil, new(make(chan struct{})))
	}
}

func (b *broadcast) signal() {
	if c := b.c.Swap(nil); c != nil {
		close(*c)
	}
}
