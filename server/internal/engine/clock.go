package engine

import (
	"context"
	"sync/atomic"
	"time"
)

// Clock is the one source of a server's time: TTLs, stream ids, idleness and
// blocking timeouts. The zero Clock follows the system's.
type Clock struct {
	manual bool
	offset atomic.Int64 // microseconds ahead of the system's clock, or if manual since 1970
	moved  broadcast
}

// ManualClock returns a clock that stands still at start until it is moved.
func ManualClock(start time.Time) *Clock {
	c := &Clock{manual: true}
	c.offset.Store(start.UnixMicro())
	return c
}

func (c *Clock) base() int64 {
	if c.manual {
		return 0
	}
	return time.Now().UnixMicro()
}

func (c *Clock) micros() int64 { return c.base() + c.offset.Load() }

// Now returns the time in Unix milliseconds.
func (c *Clock) Now() int64 { return c.micros() / 1000 }

// Time returns the time.
func (c *Clock) Time() time.Time { return time.UnixMicro(c.micros()) }

// Await implements [tiering.Clock].
func (c *Clock) Await(ctx context.Context, at int64, wake <-chan struct{}) bool {
	const longestTimer = 24 * time.Hour // so that a far deadline does not overflow
	for {
		var moved <-chan struct{}
		var timer <-chan time.Time
		if at != 0 {
			moved = c.moved.next()
			left := at - c.Now()
			if left <= 0 {
				return true
			}
			if !c.manual {
				timer = time.After(time.Duration(min(left, longestTimer.Milliseconds())) * time.Millisecond)
			}
		}
		select {
		case <-timer:
		case <-moved:
		case <-wake:
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// FastForward moves the clock by d.
func (e *Engine) FastForward(d time.Duration) error {
	return e.moveClock(func() { e.Clock.offset.Add(d.Microseconds()) })
}

// SetTime moves the clock to t. Unless it is manual, it runs on from there.
func (e *Engine) SetTime(t time.Time) error {
	return e.moveClock(func() { e.Clock.offset.Store(t.UnixMicro() - e.Clock.base()) })
}

// moveClock returns once the keys that are due have expired or left memory, but
// for those that a command has locked.
func (e *Engine) moveClock(move func()) error {
	return e.maintain(func(s *Session) error {
		s.reapIdle() // so that moving back revives nothing
		move()
		err := s.journalClock()
		e.Clock.moved.signal()
		s.reapIdle()
		e.Tier.Balance()
		return err
	})
}
