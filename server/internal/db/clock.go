package db

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fakestash/fakestash/internal/nudge"
)

// Clock is the one source of a server's time: TTLs, stream ids, idleness and
// blocking timeouts. The zero Clock follows the system's.
type Clock struct {
	manual bool
	start  time.Time    // of a manual clock
	offset atomic.Int64 // microseconds ahead of the system's clock, or if manual since 1970
	moving sync.Mutex   // orders moves
	moved  Broadcast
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

// microsAt returns the time in Unix microseconds, given the system's in nanoseconds.
func (c *Clock) microsAt(system int64) int64 {
	if c.manual {
		return c.offset.Load()
	}
	return system/1000 + c.offset.Load()
}

func (c *Clock) micros() int64 { return c.microsAt(time.Now().UnixNano()) }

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
			moved = c.moved.Next()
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
func (db *DB) FastForward(d time.Duration) error {
	if d < 0 {
		return fmt.Errorf("cannot fast-forward by %v: to go back, set the time", d)
	}
	return db.moveClock(func(now time.Time) time.Time { return now.Add(d) })
}

// SetTime moves the clock to t. Unless it is manual, it runs on from there.
func (db *DB) SetTime(t time.Time) error {
	return db.moveClock(func(time.Time) time.Time { return t })
}

// ResetClock undoes every move of the clock.
func (db *DB) ResetClock() error {
	return db.moveClock(func(now time.Time) time.Time {
		return time.UnixMicro(now.UnixMicro() - db.Clock.offset.Load() + db.Clock.firstOffset())
	})
}

func (c *Clock) firstOffset() int64 {
	if c.manual {
		return c.start.UnixMicro()
	}
	return 0
}

// moveClock returns once the keys that are due have expired or left memory, but
// for those that a command has locked. It waits for no lock.
func (db *DB) moveClock(target func(now time.Time) time.Time) error {
	return db.Do(func() error {
		tx := db.NewTx("(expire)")
		err := db.move(tx, target)
		tx.expireIdle(db.Keys.Due(db.Clock.Now()), false)
		db.Tier.Balance()
		db.Clock.moved.Signal()
		nudge.Send(db.reaper.wake)
		return err
	})
}

func (db *DB) move(tx *Tx, target func(now time.Time) time.Time) error {
	c := db.Clock
	c.moving.Lock()
	defer c.moving.Unlock()
	now := c.Time()
	to := target(now)
	if err := checkTime(to); err != nil {
		return err
	}
	if to.Before(now) {
		tx.Condemn(now.UnixMilli())
	}
	c.offset.Add(to.UnixMicro() - now.UnixMicro())
	if err := tx.saveClock(); err != nil {
		return fmt.Errorf("the clock has moved, but the data directory cannot save that yet: %w", err)
	}
	return nil
}

// Condemn makes all that is due by a time stay expired, wherever the clock goes next. It needs no lock.
func (tx *Tx) Condemn(reached int64) {
	tx.db.Keys.Condemn(reached)
	tx.version++
	if record := tx.record(); record != nil {
		record.Condemn(reached)
		_ = tx.log.commit() // before the clock goes back, and so before any deadline that is set by it
	}
}

// SavedClock is how a clock was started, and where it has been moved since, in microseconds.
type SavedClock struct {
	Manual        bool
	Start, Offset int64
	Reached       int64 // its time when it was saved
}

// ClockSetting is the name under which the journal keeps the clock.
const ClockSetting = "clock"

const clockForm = "%t %d %d %d"

// Strings returns the clock as the journal keeps it.
func (s SavedClock) Strings() []string {
	return []string{fmt.Sprintf(clockForm, s.Manual, s.Start, s.Offset, s.Reached)}
}

func (tx *Tx) saveClock() error {
	c := tx.db.Clock
	tx.Save(ClockSetting, SavedClock{c.manual, c.firstOffset(), c.offset.Load(), c.micros()}.Strings)
	return tx.log.commit()
}

// SaveClock logs the time that the clock has reached.
func (db *DB) SaveClock() error {
	db.Clock.moving.Lock()
	defer db.Clock.moving.Unlock()
	return db.NewTx("").saveClock()
}

// ResumeClock comes before Start, with what the journal kept. A clock that is started as it
// was before resumes, and any other is meant as given. It returns what to give to Resumed.
func (db *DB) ResumeClock(setting []string) (saved SavedClock) {
	_, err := fmt.Sscanf(strings.Join(setting, ""), clockForm, &saved.Manual, &saved.Start, &saved.Offset, &saved.Reached)
	if c := db.Clock; err == nil && saved.Manual == c.manual && saved.Start == c.firstOffset() {
		c.offset.Store(saved.Offset)
		c.moved.Signal()
	}
	return saved
}

// Resumed comes after Start. If the clock is now behind the time that it had reached,
// what had expired by then stays so.
func (db *DB) Resumed(saved SavedClock) {
	if db.Clock.micros() < saved.Reached {
		db.NewTx("").Condemn(saved.Reached / 1000)
	}
	_ = db.SaveClock() // on a full disk it waits for room
}
