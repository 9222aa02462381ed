package engine

import (
	"context"
	"errors"
	"time"

	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/tiering"
)

const (
	// A checkpoint that queued for the global lock would turn any slow lock holder
	// into a stall for everyone. So it looks for a gap, until it is long overdue.
	gapRetry    = time.Millisecond
	overdueDebt = 3

	longestCheckpointPause = time.Minute

	// Close takes a checkpoint if it spares the next start so much, and gives up after so long.
	partingWaste = 1 << 20
	partingTime  = 2 * time.Second
)

// checkpointer takes a checkpoint whenever one is due. One that fails loses
// nothing, as the journal goes on, so it only pauses ever longer.
func (e *Engine) checkpointer() {
	for pause := time.Duration(0); tiering.Sleep(e.ctx, pause) == nil; {
		switch {
		case e.journal.dir.Debt() == 0:
			select {
			case <-e.journal.due:
			case <-e.ctx.Done():
				return
			}
		case e.Checkpoint() != nil:
			pause = min(2*pause+time.Second, longestCheckpointPause)
		default:
			pause = 0
		}
	}
}

// Checkpoint saves all data, so that the journal can start afresh.
func (e *Engine) Checkpoint() error {
	j := &e.journal
	if j.dir == nil {
		return errors.New("a checkpoint needs a data directory")
	}
	if !e.enter() {
		return ErrClosed
	}
	defer e.running.Done()
	j.saving <- struct{}{}
	defer func() { <-j.saving }()
	snapshot, err := e.cut()
	if err != nil {
		return err
	}
	return snapshot.Save(e.ctx)
}

// partingCheckpoint lets the next start load values on first use, where it would
// replay them. Every session has closed. If it fails, the journal has all.
func (e *Engine) partingCheckpoint() {
	if e.journal.dir.Eager() < partingWaste {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), partingTime)
	defer cancel()
	if snapshot, err := e.journal.dir.Cut(e.settings, true); err == nil {
		_ = snapshot.Save(ctx)
	}
}

// enter makes Close wait for work that needs no session, unless the engine has stopped.
func (e *Engine) enter() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ctx.Err() != nil {
		return false
	}
	e.running.Add(1)
	return true
}

func (e *Engine) cut() (*tiering.Snapshot, error) {
	o := &store.Owner{Command: "(checkpoint)"}
	for o.Want(true); !e.Locks.TryAcquire(o); o.Want(true) {
		if e.journal.dir.Debt() >= overdueDebt && len(e.Tier.Loads()) == 0 {
			o.Want(true)
			e.Locks.Acquire(o)
			break
		}
		select {
		case <-time.After(gapRetry):
		case <-e.journal.due: // a fake clock stands still for as long as a test writes
		case <-e.ctx.Done():
			return nil, ErrClosed
		}
	}
	defer e.Locks.Release(o)
	return e.journal.dir.Cut(e.settings, false)
}
