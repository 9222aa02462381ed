package miniredis

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/fakestash/fakestash/server"
)

// clock is the time of day. TTLs count by the server's manual clock instead, which
// moves only by FastForward, or under ClockTTL by as much as this one has.
type clock struct {
	server *server.Server
	set    atomic.Pointer[time.Time] // nil follows the system's clock

	moving   sync.Mutex // guards the rest, and orders moves of the server's clock
	clockTTL bool
	ticked   time.Time // the time of day up to which TTLs have counted
}

// FastForward takes duration off every TTL, and expires the keys and fields that
// have none left. It does not change the time of day.
func (m *Miniredis) FastForward(duration time.Duration) {
	c := &dialectOf(m).clock
	c.moving.Lock()
	defer c.moving.Unlock()
	c.catchUp()
	c.server.SetTime(c.server.Now().Add(duration))
}

// SetTime fixes the time of day, which TIME and stream ids show and from which EXPIREAT
// counts. It expires nothing, unless ClockTTL is on. The zero time is the system's clock again.
func (m *Miniredis) SetTime(t time.Time) {
	if t.IsZero() {
		dialectOf(m).set.Store(nil)
	} else {
		dialectOf(m).set.Store(&t)
	}
}

// ClockTTL makes TTLs count down as the time of day advances, by itself or by SetTime.
func (m *Miniredis) ClockTTL(enabled bool) {
	c := &dialectOf(m).clock
	c.moving.Lock()
	defer c.moving.Unlock()
	c.catchUp()
	c.clockTTL = enabled
	c.ticked = c.Now()
}

func (c *clock) Now() time.Time {
	if t := c.set.Load(); t != nil {
		return *t
	}
	return time.Now()
}

func (c *clock) Tick() {
	c.moving.Lock()
	defer c.moving.Unlock()
	c.catchUp()
}

// catchUp counts whole milliseconds, as TTLs do, and leaves the rest for next time.
func (c *clock) catchUp() {
	if !c.clockTTL {
		return
	}
	passed := c.Now().Sub(c.ticked).Truncate(time.Millisecond)
	c.ticked = c.ticked.Add(passed)
	if passed > 0 {
		c.server.FastForward(passed)
	}
}
