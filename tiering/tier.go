// Package tiering moves values between memory and disk, which is Badger. A key's
// name, type, TTL and size always stay in the keyspace.
package tiering

import (
	"context"
	"sync"
	"time"

	"github.com/fakestash/fakestash/internal/nudge"
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/tiering/fault"
)

// Clock is the server's clock, in Unix milliseconds.
type Clock interface {
	Now() int64
	// Await returns true once the clock reads at, where 0 is never, and false if
	// wake receives or ctx ends first.
	Await(ctx context.Context, at int64, wake <-chan struct{}) bool
}

// Config connects a [Tier] to its server.
type Config struct {
	Keys  *store.Keyspace
	Locks *store.Locks
	Clock Clock
	// ReloadTime returns the least time that a reload of so many elements takes.
	ReloadTime func(elements int) time.Duration
	// Queued is told when a command has begun to wait for a reload.
	Queued func()
}

// Tier evicts and reloads the values of one keyspace.
type Tier struct {
	Config
	ctx     context.Context
	disk    disk
	workers sync.WaitGroup
	kick    chan struct{} // wakes the janitor
	sweeper chan struct{} // a semaphore: one Balance at a time; guards oldest
	oldest  []store.Resident

	// mu guards the fields below. The keyspace calls retire inside its own
	// mutexes, so nothing may call the keyspace while holding mu.
	mu      sync.Mutex
	lastID  store.DiskID
	pins    map[string]int
	holds   map[string][]*Hold
	loads   map[store.DiskID]*load
	writes  map[store.DiskID]pendingWrite
	retired []store.DiskID
	swept   chan struct{} // closed when the janitor ends a round; nil if no one waits
	failure error         // of the latest write

	// A checkpoint may need any copy up to horizon, which is 0 without a data
	// directory. Such a copy is kept, once retired, until a later checkpoint.
	horizon  store.DiskID
	kept     []store.DiskID
	failures int // writes that have failed
}

// New returns a Tier that spills to a temporary folder, made on first use. Its
// work ends with ctx, after which the caller must Close it.
func New(ctx context.Context, cfg Config) *Tier { return start(ctx, cfg, newSpill()) }

func start(ctx context.Context, cfg Config, d disk) *Tier {
	t := &Tier{
		Config:  cfg,
		ctx:     ctx,
		disk:    d,
		kick:    make(chan struct{}, 1),
		sweeper: make(chan struct{}, 1),
		pins:    map[string]int{},
		holds:   map[string][]*Hold{},
		loads:   map[store.DiskID]*load{},
		writes:  map[store.DiskID]pendingWrite{},
	}
	t.Keys.Retire = t.retire
	t.workers.Go(t.janitor)
	return t
}

// Wait returns when work in progress has ended, as it does with the context.
func (t *Tier) Wait() { t.workers.Wait() }

// Close waits for work in progress and closes the disk.
func (t *Tier) Close() error {
	t.Wait()
	return fault.Contain(t.disk.close)
}

// Failure returns why the latest write to disk failed, or nil if it did not.
func (t *Tier) Failure() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.failure
}

// Pin keeps keys from being evicted until they are unpinned. Pins add up.
func (t *Tier) Pin(keys ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, key := range keys {
		t.pins[key]++
	}
}

// Unpin undoes Pin.
func (t *Tier) Unpin(keys ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, key := range keys {
		if t.pins[key]--; t.pins[key] == 0 {
			delete(t.pins, key)
		}
	}
}

func (t *Tier) wake() { nudge.Send(t.kick) }

// Sleep waits on a plain timer, which a manual clock cannot hang, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
