package engine

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/tiering"
)

// openStorage starts the tier, and with a data directory recovers what it holds.
// The reaper has yet to start.
func (e *Engine) openStorage(cfg tiering.Config) error {
	if e.DataDir == "" {
		e.Tier = tiering.New(e.ctx, cfg)
		return nil
	}
	j, modelled := &e.journal, cfg.ReloadTime
	j.due, j.saving, j.clockStart = make(chan struct{}, 1), make(chan struct{}, 1), e.Clock.offset.Load()
	j.replaying.Store(true)
	cfg.ReloadTime = func(elements int) time.Duration {
		if j.replaying.Load() {
			return 0
		}
		return modelled(elements)
	}
	dir, err := tiering.OpenDirectory(e.ctx, cfg, e.DataDir)
	if err != nil {
		return err
	}
	e.Tier = dir.Tier
	if err := e.maintain(func(s *Session) error { return s.recoverFrom(dir) }); err != nil {
		e.Stop()
		return errors.Join(err, dir.Close())
	}
	e.running.Go(e.checkpointer)
	return nil
}

func (e *Engine) closeStorage() error {
	if dir := e.journal.dir; dir != nil {
		e.Tier.Wait() // for the janitor, so that no one holds a lock
		e.partingCheckpoint()
		return dir.Close()
	}
	return e.Tier.Close()
}

// replay is a session that repeats the journal. It runs each record at the
// record's own time, with no limits, and expires only what the record says.
type replay struct {
	*Session
	plan  limits.Plan
	clock savedClock
	block []byte // holds args
	args  [][]byte
}

func (s *Session) recoverFrom(dir *tiering.Directory) error {
	p := replay{Session: s}
	s.plan, s.owner.Command = &p.plan, "(replay)"
	if err := p.restoreSettings(dir.Settings); err != nil {
		return fmt.Errorf("cannot restore the users and functions of the data directory %q: %w", s.e.DataDir, err)
	}
	if err := dir.Replay(p.record); err != nil {
		return err
	}
	s.e.journal.dir = dir
	s.e.journal.replaying.Store(false)
	s.e.Tier.Relieve() // the plan's memory may be less than it was
	// A clock that is started as it was before resumes. Any other is meant as given.
	if now := s.e.savedClock(); now.manual == p.clock.manual && now.start == p.clock.start {
		s.e.Clock.offset.Store(p.clock.offset)
		s.e.Clock.moved.signal()
	} else {
		_ = s.journalClock() // on a full disk it waits in the backlog
	}
	return nil
}

func (p *replay) record(data []byte) (err error) {
	r := codec.NewReader(dense.View(data))
	p.micros = r.Int() * 1000
	p.owner.Want(true) // against the evictor, which keeps memory bounded
	p.e.Locks.Acquire(&p.owner)
	for r.More() && err == nil {
		err = p.step(r)
	}
	p.e.Locks.Release(&p.owner)
	p.e.Tier.Relieve()
	return cmp.Or(err, r.Close())
}

func (p *replay) step(r *codec.Reader) error {
	switch r.Uint() {
	case stepCommand:
		return p.command(r)
	case stepDiscard:
		p.e.Keys.Delete([]byte(r.String()))
	case stepExpiredFields:
		return p.expireFields([]byte(r.String()))
	case stepClock:
		p.clock = readClock(r)
	case stepUsers:
		return p.e.Users.Import(readStrings(r))
	default:
		r.Fail()
	}
	return nil
}

func (p *replay) command(r *codec.Reader) error {
	seed := r.Uint()
	p.plan.StreamCount = r.Int()
	p.block, p.args = p.block[:0], p.args[:0]
	for range r.Count() {
		start := len(p.block)
		p.block = append(p.block, r.String()...)
		p.args = append(p.args, p.block[start:len(p.block):len(p.block)])
	}
	if r.Failed() || len(p.args) == 0 {
		return codec.ErrMalformed
	}
	f := &p.top
	p.Out.Reset()
	p.begin(f, p.args, &p.Out)
	f.seed = seed
	if err := p.lookUp(f); err != nil {
		return err
	}
	for _, key := range f.keys {
		if key.Access.NeedsValue() {
			if err := p.warm(key.Name); err != nil {
				return err
			}
		}
	}
	// A command may fail after its change, as one whose reply is too large does.
	if err := p.run(f); err != nil && f.changes == 0 {
		return fmt.Errorf("%s does not repeat: %w", f.Spec.Name(), err)
	}
	return nil
}

func (p *replay) expireFields(key []byte) error {
	if err := p.warm(key); err != nil {
		return err
	}
	// A checkpoint may have copied the key after these fields left it.
	if e := p.e.Keys.Peek(key); e.Stale(p.now()) {
		p.expire(key, e)
	}
	return nil
}

func (p *replay) warm(key []byte) error {
	if p.e.Keys.ColdKeys() == 0 {
		return nil
	}
	return p.e.Tier.Load(string(key), store.Party{Command: p.owner.Command})
}
