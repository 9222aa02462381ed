package engine

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// Clock is the one source of a server's time: TTLs, stream ids, idleness and
// blocking timeouts. The zero Clock follows the system's.
type Clock struct {
	manual bool
	start  time.Time    // of a manual clock
	offset atomic.Int64 // microseconds ahead of the system's clock, or if manual since 1970
	moving sync.Mutex   // orders moves
	moved  broadcast
}

// ManualClock returns a clock that stands still at start until it is moved.
func ManualClock(start time.Time) *Clock {
	c := &Clock{manual: true, start: start}
	c.offset.Store(start.UnixMicro())
	return c
}

// Validate reports a manual clock that starts at a time which it cannot keep.
func (c *Clock) Validate() error {
	if !c.manual {
		return nil
	}
	return checkTime(c.start)
}

// checkTime refuses a time before 1970, which stream ids and deadlines cannot
// hold, or so late that a running clock could pass the last year of RFC 3339.
func checkTime(t time.Time) error {
	if t.Before(time.Unix(0, 0)) || !t.Before(time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)) {
		return fmt.Errorf("the clock cannot go to the year %d: it runs from 1970 to 9998", t.UTC().Year())
	}
	return nil
}

// move sets the clock to the time that target gives for the present one.
func (c *Clock) move(target func(now time.Time) time.Time) error {
	c.moving.Lock()
	defer c.moving.Unlock()
	base := c.base()
	to := target(time.UnixMicro(base + c.offset.Load()))
	if err := checkTime(to); err != nil {
		return err
	}
	c.offset.Store(to.UnixMicro() - base)
	return nil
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

// FastForward moves the clock forward by d.
func (e *Engine) FastForward(d time.Duration) error {
	if d < 0 {
		return fmt.Errorf("cannot fast-forward by %v: to go back, set the time", d)
	}
	return e.moveClock(func(now time.Time) time.Time { return now.Add(d) })
}

// SetTime moves the clock to t. Unless it is manual, it runs on from there.
func (e *Engine) SetTime(t time.Time) error {
	return e.moveClock(func(time.Time) time.Time { return t })
}

// ResetClock undoes every move of the clock.
func (e *Engine) ResetClock() error {
	return e.moveClock(func(now time.Time) time.Time {
		if e.Clock.manual {
			return e.Clock.start
		}
		return time.UnixMicro(now.UnixMicro() - e.Clock.offset.Load())
	})
}

// moveClock returns once the keys that are due have expired or left memory, but
// for those that a command has locked.
func (e *Engine) moveClock(target func(now time.Time) time.Time) error {
	return e.maintain(func(s *Session) error {
		if now := e.Clock.Time(); target(now).Before(now) { // so that moving back revives nothing
			s.reapIdle()
			if err := s.reapColdFields(); err != nil {
				return err
			}
		}
		if err := e.Clock.move(target); err != nil {
			return err
		}
		err := s.journalClock()
		e.Clock.moved.signal()
		s.reapIdle()
		e.Tier.Balance()
		return err
	})
}
