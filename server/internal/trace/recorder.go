package trace

// Invariants:
//
//   - A lane has one writer at a time: its connection, or the command that has taken
//     it from a pool. So a command that does not stall meets no other at a mutex.
//   - Recorder.mu is taken before a lane's, and no one holds the mutexes of two lanes.
//   - No pen writes before the stalls that were under way at the start are in their lanes.

import (
	"cmp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const (
	maxOwnLanes = 64 // connections beyond these share a pool
	poolSize    = 24
)

// Recorder collects steps into a [Timeline]. Its methods are safe for concurrent use.
type Recorder struct {
	began   time.Time
	started sync.WaitGroup
	earlier map[int64]*Pen // of the clients that were under way at the start
	pools   [len(poolNames)][poolSize]atomic.Pointer[lane]
	room    atomic.Int32 // for connections' own lanes, counting the retired ones; changes under mu
	omitted atomic.Int64

	mu      sync.Mutex // guards the rest
	lanes   []*lane    // in order of first appearance
	retired []*lane    // those whose connections have closed, oldest first
	final   *Timeline  // once stopped
}

// UnderWay is a step that a client took before the recording began.
type UnderWay struct {
	Client Client
	Step   Step
}

// Start begins a recording. attach must make steps flow to the Recorder, and then
// return those that commands already in progress have taken.
func Start(attach func(*Recorder) []UnderWay) *Recorder {
	r := &Recorder{began: time.Now(), earlier: map[int64]*Pen{}}
	r.room.Store(maxOwnLanes)
	r.started.Add(1)
	defer r.started.Done()
	for _, u := range attach(r) {
		p := r.pen(u.Client)
		r.earlier[u.Client.ID] = p
		p.Wait(u.Step)
		if l := p.lane; l != nil {
			l.mu.Lock()
			l.open.Earlier = true
			l.mu.Unlock()
		}
	}
	return r
}

// Pen returns the pen of a client, which asks once.
func (r *Recorder) Pen(c Client) *Pen {
	r.started.Wait()
	return r.pen(c)
}

func (r *Recorder) pen(c Client) *Pen {
	if p := r.earlier[c.ID]; p != nil {
		return p
	}
	return &Pen{Recorder: r, client: c}
}

func (r *Recorder) now() time.Duration { return time.Since(r.began) }

// newLane returns a lane for a connection to keep, or nil if there is no room. It
// takes the place of the retired lane that has the least to show.
func (r *Recorder) newLane(c Client) *lane {
	if r.room.Load() == 0 {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.room.Load() == 0 {
		return nil
	}
	left := r.room.Add(-1)
	if int(left) < len(r.retired) {
		dullest := slices.MinFunc(r.retired, func(a, b *lane) int { return cmp.Compare(a.heaviest(), b.heaviest()) })
		isDullest := func(l *lane) bool { return l == dullest }
		r.retired = slices.DeleteFunc(r.retired, isDullest)
		r.lanes = slices.DeleteFunc(r.lanes, isDullest)
	}
	l := &lane{client: c}
	r.lanes = append(r.lanes, l)
	return l
}

func (r *Recorder) retire(l *lane) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.retired = append(r.retired, l)
	r.room.Add(1)
}

// borrow takes a free lane of a client's pool, looking from the slot that it had last. It may find none.
func (r *Recorder) borrow(c Client, last int) (_ *lane, slot int) {
	for i := range poolSize {
		slot = (last + i) % poolSize
		l := r.pools[c.Pool][slot].Load()
		if l == nil {
			l = r.addShared(c.Pool, slot)
		}
		if !l.taken.Load() && l.taken.CompareAndSwap(false, true) {
			l.mu.Lock()
			l.client = c
			l.mu.Unlock()
			return l, slot
		}
	}
	return nil, 0
}

func (r *Recorder) addShared(pool Pool, slot int) *lane {
	l := &lane{shared: poolNames[pool]}
	if slot > 0 {
		l.shared += " " + strconv.Itoa(slot+1)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pools[pool][slot].CompareAndSwap(nil, l) {
		r.lanes = append(r.lanes, l)
	}
	return r.pools[pool][slot].Load()
}

// Since returns a copy of every lane, with the spans that ended no earlier than from.
func (r *Recorder) Since(from time.Duration) Timeline {
	r.mu.Lock()
	final, lanes := r.final, slices.Clone(r.lanes)
	r.mu.Unlock()
	if final == nil {
		return r.copy(lanes, from)
	}
	t := *final
	t.Lanes = slices.Clone(t.Lanes)
	for i := range t.Lanes {
		l := &t.Lanes[i]
		l.Spans = slices.DeleteFunc(slices.Clone(l.Spans), func(s Span) bool { return s.End < from })
	}
	return t
}

// copy shows each slow span of a connection under its name, even if it was kept in a shared lane.
func (r *Recorder) copy(lanes []*lane, from time.Duration) Timeline {
	t := Timeline{Length: r.now(), Lanes: make([]Lane, 0, len(lanes)), Omitted: r.omitted.Load()}
	var guests []ownedSpan
	places := map[int64]int{}
	for _, l := range lanes {
		own, others := l.copy(from, t.Length)
		guests = append(guests, others...)
		if len(own.Spans) > 0 || len(others) == 0 {
			places[own.Client] = len(t.Lanes)
			t.Lanes = append(t.Lanes, own)
		}
	}
	for _, s := range guests {
		i, known := places[s.client]
		if !known {
			i = len(t.Lanes)
			places[s.client] = i
			t.Lanes = append(t.Lanes, Lane{Name: s.name, Client: s.client})
		}
		t.Lanes[i].Spans = append(t.Lanes[i].Spans, s.Span)
	}
	for _, l := range t.Lanes {
		slices.SortStableFunc(l.Spans, byTime)
	}
	return t
}

func byTime(a, b Span) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End)) }

// Stop ends the recording. Spans in progress stay open. A second call does nothing.
func (r *Recorder) Stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.final == nil {
		r.final = new(r.copy(r.lanes, 0))
	}
}
