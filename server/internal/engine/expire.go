package engine

import (
	"math"

	"github.com/fakestash/fakestash/store"
)

const reapBatch = 256

// expire removes a key, or those of its fields, that have expired. The key is locked alone.
func (s *Session) expire(key []byte, e store.Entry) {
	now := s.now()
	switch {
	case e.Expired(now) && e.ExpireAt() != 0 && e.ExpireAt() <= now:
		s.discard(key, "expired")
		s.e.stats.expired.Add(1)
	case e.Expired(now): // with its last field
		s.e.Hub.Notify("hexpired", key)
		s.discard(key, "del")
	case e.Stale(now) && !e.Cold():
		e.Value.(store.Expiring).Expire(now)
		s.e.Keys.Put(key, e.Value, store.KeepTTL, e.UsedAt())
		s.journalExpiredFields(key)
		s.announce(key, e.Value, "hexpired")
	}
}

// discard deletes a locked key that no command asked to delete.
func (s *Session) discard(key []byte, event string) bool {
	existed := s.e.Keys.Delete(key)
	if existed {
		s.journalDiscard(key)
		s.announce(key, nil, event)
	}
	return existed
}

// reaper expires the keys that no command touches, when they are due.
func (e *Engine) reaper() {
	for e.ctx.Err() == nil {
		if e.Clock.Await(e.ctx, e.Keys.NextDue(), e.reap) {
			_ = e.maintain(func(s *Session) error { // fails only once the engine has stopped
				s.reapDue(reapBatch, true)
				return nil
			})
		}
	}
}

// reapIdle expires all that is due and not locked.
func (s *Session) reapIdle() { s.reapDue(math.MaxInt, false) }

// reapColdFields reloads the cold hashes that hold expired fields, which removes those.
func (s *Session) reapColdFields() error {
	now := s.e.Clock.Now()
	for name, e := range s.e.Keys.All() {
		if e.Cold() && e.Stale(now) {
			if err := s.Run([][]byte{[]byte("HLEN"), []byte(name)}); err != nil {
				return err
			}
		}
	}
	return nil
}

// reapDue expires up to limit keys. If it may wait and all of them are locked,
// it waits for the first.
func (s *Session) reapDue(limit int, wait bool) {
	due := s.e.Keys.Due(s.e.Clock.Now(), limit)
	reaped := false
	for _, name := range due {
		key := []byte(name)
		if s.wantKey("(expire)", key); s.e.Locks.TryAcquire(&s.owner) {
			s.reapLocked(key)
			reaped = true
		}
	}
	if wait && !reaped && len(due) > 0 {
		key := []byte(due[0])
		s.wantKey("(expire)", key)
		s.e.Locks.Acquire(&s.owner)
		s.reapLocked(key)
	}
}

func (s *Session) reapLocked(key []byte) {
	s.readClock()
	s.expire(key, s.e.Keys.Peek(key))
	_ = s.unlock() // if the journal has failed, a restart expires the key again
}
