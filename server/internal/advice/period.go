package advice

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fakestash/fakestash/server/internal/db"
)

// Past either bound, the oldest periods are joined. That loses no finding, only the marks between them.
const (
	maxPeriods = 256
	maxRecords = 65_536
)

// Mark is a moment from which a report can start. The server starts at mark 0.
type Mark int64

// lastReset stands for the mark of the latest reset, or else of the start.
const lastReset Mark = -1

// period holds what was found while the latest mark was between from and to, both included. No
// period is made for a time in which nothing was found.
type period struct {
	from, to Mark // guarded by the collector's mutex
	tallies  [forms]tally
}

// Collector holds what has been found. The zero Collector is ready, and it is
// safe for concurrent use.
type Collector struct {
	Clock *db.Clock // dates the causes

	growth  growth
	causes  atomic.Int64
	mark    atomic.Int64           // the latest
	current atomic.Pointer[period] // nil until something is found after the latest mark

	mu      sync.Mutex // guards the fields below, and changes to the two above
	periods []*period  // oldest first
	reset   Mark
}

// Mark returns a mark for what is found from now on.
func (c *Collector) Mark() Mark {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.nextMark()
}

func (c *Collector) nextMark() Mark {
	c.current.Store(nil)
	for c.crowded() {
		c.joinOldest()
	}
	return Mark(c.mark.Add(1))
}

// Reset makes the mark that lastReset stands for, which is never lost by joining periods. A reset
// removes all keys, so it also records the lists and streams that only grew.
func (c *Collector) Reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for mark, grown := range c.growth.unbounded() {
		c.periodOf(mark).tallies[untrimmed].absorb(grown)
	}
	c.growth.table.Store(nil)
	c.reset = c.nextMark()
}

// period returns the period that takes what is found now.
func (c *Collector) period() *period {
	if p := c.current.Load(); p != nil {
		return p
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.periodOf(Mark(c.mark.Load()))
	c.current.Store(p)
	return p
}

// periodOf returns the period that has a mark, and starts it if need be.
func (c *Collector) periodOf(mark Mark) *period {
	i := c.firstFrom(mark)
	if i == len(c.periods) || c.periods[i].from > mark {
		c.periods = slices.Insert(c.periods, i, &period{from: mark, to: mark})
	}
	return c.periods[i]
}

// firstFrom returns the index of the first period that does not end before a mark.
func (c *Collector) firstFrom(mark Mark) int {
	i, _ := slices.BinarySearchFunc(c.periods, mark, func(p *period, mark Mark) int { return int(p.to - mark) })
	return i
}

// since returns the cases of each form from a mark on.
func (c *Collector) since(mark Mark) (found [forms][]*cases, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if mark == lastReset {
		mark = c.reset
	}
	periods := c.periods[c.firstFrom(mark):]
	switch {
	case mark < 0 || mark > Mark(c.mark.Load()):
		return found, errors.New("this server has made no such mark")
	case len(periods) > 0 && periods[0].from < mark:
		return found, errors.New("the mark is too old: too much has been found since, so make a new one for each test")
	}
	for _, p := range periods {
		for f := range forms {
			found[f] = slices.AppendSeq(found[f], p.tallies[f].all())
		}
	}
	for grewAt, grown := range c.growth.unbounded() {
		if grewAt >= mark {
			found[untrimmed] = append(found[untrimmed], grown)
		}
	}
	return found, nil
}

// crowded reports whether the periods take too much memory. Four periods never count as too many,
// so that joinOldest does not touch one that a command may still be adding to.
func (c *Collector) crowded() bool {
	var records int32
	for _, p := range c.periods {
		for f := range forms {
			for at := range sameForm {
				records += p.tallies[f].used[at].Load()
			}
		}
	}
	return len(c.periods) > maxPeriods || len(c.periods) > 4 && records > maxRecords
}

// joinOldest joins the two oldest periods that lie on the same side of the latest reset.
func (c *Collector) joinOldest() {
	i := 0
	if c.firstFrom(c.reset) == 1 {
		i = 1
	}
	older, newer := c.periods[i], c.periods[i+1]
	for f := range forms {
		for found := range newer.tallies[f].all() {
			older.tallies[f].absorb(found)
		}
	}
	older.to = newer.to
	c.periods = slices.Delete(c.periods, i+1, i+2)
}
