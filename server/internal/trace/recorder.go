package trace

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	maxOwnLanes = 64 // connections beyond these share a pool
	poolSize    = 24
	overflow    = "other clients"
	staleAfter  = time.Minute // a lane idle for this long gives way to a new connection
	maxName     = 256
)

// Client is who sends a command.
type Client struct {
	ID   int64
	Name string // empty if it has none
	Pool string // the lanes that it shares; empty for a connection
}

// Step is a command's entering a state.
type Step struct {
	Client Client
	Span   Span // with no times. If its State is empty, the command has ended.
	// Ahead, for a wait for a lock, finds who is in the way. It is called only if the step is kept.
	Ahead func() (client int64, command string)
}

// Recorder collects steps into a [Timeline]. Its methods are safe for concurrent use.
type Recorder struct {
	began time.Time

	mu      sync.Mutex // guards the rest
	lanes   []*lane
	own     map[int64]*lane
	pools   map[string][]*lane
	busy    map[int64]*lane // by client, while its command is in progress
	omitted int64
	stopped bool
	length  time.Duration // once stopped
}

// Start begins a recording. attach must make steps flow to the Recorder, and then
// return those that commands already in progress have taken. No step overtakes them.
func Start(attach func(*Recorder) []Step) *Recorder {
	r := &Recorder{began: time.Now(), own: map[int64]*lane{}, pools: map[string][]*lane{}, busy: map[int64]*lane{}}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, step := range attach(r) {
		r.take(&step, 0)
	}
	return r
}

// Clip copies as much of a name as a recording keeps.
func Clip[T string | []byte](name T) string {
	return strings.Clone(string(name[:min(len(name), maxName)]))
}

// Take records a step.
func (r *Recorder) Take(step *Step) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.stopped {
		r.take(step, time.Since(r.began))
	}
}

func (r *Recorder) take(step *Step, now time.Duration) {
	span, id := step.Span, step.Client.ID
	l := r.laneOf(step.Client, now)
	switch {
	case l == nil:
		if span.State == "" {
			r.omitted++
		}
	case span.State == "":
		if l.idle() { // it was refused or queued, and never ran
			span.State, span.Start = Running, now
			l.open = span
		}
		l.end(now, 1)
		delete(r.busy, id)
	case span.State == l.open.State && (span.State == Running || span.State == Blocked):
	case span.State != Running && l.slot == poolSize-1:
		// The last lane stays free, or a crowd of waiters would hide those who do not wait.
		l.end(now, 0)
		delete(r.busy, id)
	default:
		l.end(now, 0)
		span.Start = now
		r.explain(&span, step, l)
		l.open, r.busy[id] = span, l
	}
}

// explain says whom a span that begins on l waits behind.
func (r *Recorder) explain(span *Span, step *Step, l *lane) {
	if step.Ahead != nil {
		client, command := step.Ahead()
		if ahead := r.busy[client]; ahead != nil {
			span.waitBehind(ahead.name, &ahead.open)
		}
		span.BehindCommand = command // known even of the server's own work, which has no lane
	}
	if span.State != Reloading {
		return
	}
	for _, other := range r.lanes {
		switch open := &other.open; {
		case span.Lock == "" && open.State == Reloading && open.Key == span.Key:
			span.State, span.Lock = Waiting, Reload
			span.waitBehind(other.name, open)
		case span.Lock == GlobalLock && open.Lock == GlobalLock && open.State == Waiting:
			open.waitBehind(l.name, span) // whoever was ahead when it queued has been and gone
		}
	}
}

func (s *Span) waitBehind(lane string, ahead *Span) {
	s.Behind, s.BehindCommand, s.Modelled = lane, ahead.Command, ahead.Modelled
}

// laneOf returns the lane for a client's command, or nil if there is no room.
func (r *Recorder) laneOf(c Client, now time.Duration) *lane {
	l := cmp.Or(r.busy[c.ID], r.own[c.ID])
	if l == nil && c.Pool == "" && r.makeRoom(now) {
		l = &lane{name: "client " + strconv.FormatInt(c.ID, 10), client: c.ID}
		r.own[c.ID], r.lanes = l, append(r.lanes, l)
	}
	if l == nil {
		return r.shared(cmp.Or(c.Pool, overflow))
	}
	if l.pool == "" && c.Name != "" && c.Name != l.name {
		l.name = Clip(c.Name)
	}
	return l
}

func (r *Recorder) makeRoom(now time.Duration) bool {
	if len(r.own) < maxOwnLanes {
		return true
	}
	i := slices.IndexFunc(r.lanes, func(l *lane) bool { return l.pool == "" && l.idle() && now-l.usedAt > staleAfter })
	if i >= 0 {
		delete(r.own, r.lanes[i].client)
		r.lanes = slices.Delete(r.lanes, i, i+1)
	}
	return i >= 0
}

func (r *Recorder) shared(name string) *lane {
	pool := r.pools[name]
	if i := slices.IndexFunc(pool, (*lane).idle); i >= 0 {
		return pool[i]
	}
	if len(pool) == poolSize {
		return nil
	}
	l := &lane{name: name, pool: name, slot: len(pool)}
	if l.slot > 0 {
		l.name += " " + strconv.Itoa(l.slot+1)
	}
	r.pools[name], r.lanes = append(pool, l), append(r.lanes, l)
	return l
}

// Since returns a copy of every lane, with the spans that ended no earlier than from.
func (r *Recorder) Since(from time.Duration) Timeline {
	t := r.copy(from)
	for _, l := range t.Lanes {
		slices.SortStableFunc(l.Spans, byTime)
	}
	return t
}

func (r *Recorder) copy(from time.Duration) Timeline {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := Timeline{Length: time.Since(r.began), Lanes: make([]Lane, len(r.lanes)), Omitted: r.omitted}
	if r.stopped {
		t.Length = r.length
	}
	for i, l := range r.lanes {
		t.Lanes[i] = l.copy(from, t.Length)
	}
	return t
}

// Stop ends the recording. Spans in progress stay open. A second call does nothing.
func (r *Recorder) Stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.stopped {
		r.stopped, r.length = true, time.Since(r.began)
	}
}
