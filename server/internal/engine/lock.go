package engine

import (
	"time"

	"github.com/fakestash/fakestash/server/internal/command"
	"github.com/fakestash/fakestash/store"
)

// scope is how much of the database a command locks.
type scope uint8

const (
	nothing  scope = iota // it touches no data
	itsKeys               // each shared or alone, as its access asks
	keysOnly              // all alone
	everything
)

// lock takes a client's command's locks, with its keys in memory and free of
// anything expired, and reads the time. The caller unlocks, even after an error.
func (s *Session) lock(f *frame) error {
	scope, err := s.scope(f)
	if err != nil {
		return err
	}
	s.traceRun(f)
	if scope == nothing {
		s.readClock()
		return nil
	}
	for {
		s.owner.Command, s.exclusive = f.Spec.Name(), scope > itsKeys
		s.owner.Want(scope == everything)
		for _, key := range f.keys {
			s.owner.WantKey(key.Name, s.exclusive || key.Access.Exclusive())
		}
		s.acquire()
		if f.Spec.Is(command.Writes|command.Durable) || f.Spec == execSpec && s.tx.writes {
			if err := s.journalReady(f); err != nil {
				return err
			}
		}
		if s.e.GlobalLocking {
			return s.warmLocked(f.keys)
		}
		cold, stale := s.inspect(f.keys)
		if len(cold) == 0 && !stale {
			return nil
		}
		if stale {
			scope = keysOnly // to remove the expired fields
		}
		s.pin(f.keys)
		if err := s.release(); err != nil {
			return err
		}
		if err := s.load(cold); err != nil {
			return err
		}
	}
}

func (s *Session) scope(f *frame) (scope scope, err error) {
	switch {
	case f.Spec == execSpec:
		scope = s.transactionScope(f)
	case f.Spec.Is(command.Scripted):
		scope, err = s.scriptScope(f)
	case f.Spec.Is(command.Global):
		scope = everything
	case len(f.keys) > 0 || f.Spec.Is(command.Reads|command.Writes):
		scope = itsKeys
	}
	if s.e.GlobalLocking {
		scope = everything
	}
	return scope, err
}

// wantKey readies the session to lock one key alone, for work that is no command.
func (s *Session) wantKey(label string, key []byte) {
	s.owner.Command, s.exclusive = label, true
	s.owner.Want(false)
	s.owner.WantKey(key, true)
}

func (s *Session) acquire() {
	s.e.Locks.Acquire(&s.owner)
	s.traceResume()
	s.readClock()
}

func (s *Session) readClock() {
	s.micros = s.e.Clock.micros()
	s.LastAt.Store(s.now())
}

// release journals what was changed under the locks, and lets go of them.
func (s *Session) release() error {
	if !s.owner.Holding() {
		return nil
	}
	defer s.e.Locks.Release(&s.owner)
	return s.journalCommit()
}

// unlock ends a command's hold on the database.
func (s *Session) unlock() error {
	err := s.release()
	if s.pinned != nil {
		s.e.Tier.Unpin(s.pinned...)
		s.pinned = nil
	}
	if s.waiter == nil && !s.takesTurns {
		s.serveBlocked()
	}
	return err
}

func (s *Session) beforeLockWait(tag []byte) {
	s.traceLockWait(tag)
	s.flushEarly()
	if tag != nil {
		s.stepAside()
	}
}

// flushEarly sends the replies to a pipeline's earlier commands before this one waits.
func (s *Session) flushEarly() {
	if s.link != nil && s.current == nil {
		s.link.Flush()
	}
}

// inspect removes what has expired from the keys that are locked alone. It
// returns the keys to reload, and whether one with expired fields is locked shared.
func (s *Session) inspect(keys []command.Key) (cold []string, stale bool) {
	db, now := &s.e.Keys, s.now()
	if due := db.NextDue(); db.ColdKeys() == 0 && (due == 0 || due > now) {
		return nil, false
	}
	for _, key := range keys {
		e := db.Peek(key.Name)
		switch {
		case e.Cold() && !e.Expired(now):
			if key.Access.NeedsValue() || key.Access == command.Watch && e.Stale(now) {
				cold = append(cold, string(key.Name))
			}
		case s.exclusive || key.Access.Exclusive():
			s.expire(key.Name, e)
		case e.Stale(now) && !e.Expired(now):
			stale = stale || key.Access.NeedsValue()
		}
	}
	return cold, stale
}

// warmLocked is inspect for a command that must keep its locks while it reloads.
func (s *Session) warmLocked(keys []command.Key) error {
	for {
		cold, _ := s.inspect(keys)
		if len(cold) == 0 {
			return nil
		}
		if err := s.load(cold); err != nil {
			return err
		}
	}
}

// Reload implements [command.Engine].
func (s *Session) Reload(key []byte) error {
	return s.warmLocked([]command.Key{{Name: key, Access: command.Read}})
}

// pin keeps a command's keys in memory while it reloads the cold ones among them.
func (s *Session) pin(keys []command.Key) {
	if s.pinned != nil {
		return
	}
	for _, key := range keys {
		s.pinned = append(s.pinned, string(key.Name))
	}
	s.e.Tier.Pin(s.pinned...)
}

func (s *Session) load(keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	s.flushEarly()
	s.stepAside()
	for _, key := range keys {
		entry := s.e.Keys.Peek([]byte(key))
		if !entry.Cold() {
			continue
		}
		s.grew = true
		s.traceLoad(key)
		began := time.Now()
		err := s.e.Tier.Load(key, store.Party{Client: s.ID, Command: s.owner.Command})
		s.reloading += time.Since(began)
		s.traceResume()
		if err != nil {
			return err
		}
		s.observeReload(key, entry)
	}
	return nil
}
