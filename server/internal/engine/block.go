package engine

// A blocked command enlists while it still holds its locks, so no write slips
// between its look and its wait, and then it holds nothing.
//
// A writer that changed a waited key unlocks, and then gives the key's waiters a
// turn each, oldest first, waiting for each attempt before the next. Waking them
// all would let the scheduler pick the winner; not waiting would let the writer's
// own next command take the element first, which Redis never does. A waiter that
// must reload a key, or has joined the queue of a key's lock, steps aside, so that
// its stall does not become the writer's. The queue keeps its place.
//
// All the turns that follow one write are a round. A key that a waiter fills, as
// BLMOVE does, joins the end of the round, and a served waiter goes on only when
// the round is over. So neither overtakes a waiter whose turn is still to come.

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fakestash/fakestash/internal/nudge"
	"github.com/fakestash/fakestash/server/internal/command"
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/dense"
)

// ErrCallerGone ends a blocked command whose client has left.
var ErrCallerGone = errors.New("ERR caller gone")

// round is the turns that one writer gives.
type round struct {
	keys []string      // yet to be offered; the writer's, and a waiter's during its turn
	over chan struct{} // closed after the last turn
}

type turn struct {
	round *round
	done  chan struct{} // closed after the attempt
}

type waiter struct {
	arrival int64
	keys    []string
	kind    store.Kind
	wake    chan struct{}
	attempt *turn // the turn being taken; only the waiter's goroutine uses it

	// Guarded by blocked.mu.
	turn    *turn // given, and not yet taken
	stalled bool  // it has stepped aside, and will try again unasked
}

// blocked holds the waiters of each key, oldest first.
type blocked struct {
	count atomic.Int64 // of waiters, so that writers skip the mutex when there are none

	mu       sync.Mutex // guards the rest
	arrivals int64
	queues   map[string][]*waiter
}

func (b *blocked) on(key []byte) bool {
	if b.count.Load() == 0 {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.queues[string(key)]) > 0
}

func (b *blocked) keys() (keys []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for key := range b.queues {
		keys = append(keys, key)
	}
	return keys
}

// after returns the position of the first waiter to arrive after a given one.
func after(queue []*waiter, arrival int64) int {
	i, _ := slices.BinarySearchFunc(queue, arrival+1, func(w *waiter, at int64) int { return cmp.Compare(w.arrival, at) })
	return i
}

// offer gives a turn to the next waiter whom a key of the given kind may serve.
// A stream's waiters get one whatever happened, as a lost group is an error to them.
func (b *blocked) offer(r *round, key string, kind store.Kind, previous int64) (arrival int64, done <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	queue := b.queues[key]
	for _, w := range queue[after(queue, previous):] {
		if w.stalled || w.kind != kind && w.kind != store.Stream {
			continue
		}
		if w.turn == nil {
			w.turn = &turn{r, make(chan struct{})}
		}
		nudge.Send(w.wake)
		return w.arrival, w.turn.done
	}
	return 0, nil
}

func (s *Session) noteChanged(key string) {
	if s.changed.Find(key) == nil {
		s.changed.Append(key, struct{}{})
	}
}

// serveBlocked gives a turn to those who wait for the keys that the session changed.
func (s *Session) serveBlocked() {
	if s.changed.Len() == 0 {
		return
	}
	r := &round{over: make(chan struct{})}
	defer close(r.over)
	for s.handOver(r); len(r.keys) > 0; r.keys = r.keys[1:] {
		key := r.keys[0]
		for arrival := int64(0); ; {
			var done <-chan struct{}
			if arrival, done = s.e.blocked.offer(r, key, s.e.Keys.Peek([]byte(key)).Kind, arrival); done == nil {
				break
			}
			<-done
		}
	}
}

// handOver moves the keys that the session changed to the end of a round.
func (s *Session) handOver(r *round) {
	for _, item := range s.changed.Items() {
		r.keys = append(r.keys, item.Key)
	}
	s.changed = dense.Table[struct{}]{}
}

// enlist makes the command a waiter, or one that takes turns again.
func (s *Session) enlist(f *frame) {
	b := &s.e.blocked
	b.mu.Lock()
	defer b.mu.Unlock()
	if s.waiter != nil {
		s.waiter.stalled = false
		return
	}
	if b.queues == nil {
		b.queues = map[string][]*waiter{}
	}
	b.arrivals++
	w := &waiter{arrival: b.arrivals, kind: f.Notes.Wait.Kind, wake: make(chan struct{}, 1)}
	for _, key := range f.Notes.Wait.Keys {
		name := string(key)
		if queue := b.queues[name]; len(queue) == 0 || queue[len(queue)-1] != w {
			w.keys, b.queues[name] = append(w.keys, name), append(queue, w)
		}
	}
	s.waiter = w
	b.count.Add(1)
	s.Blocked.Store(true)
}

func (s *Session) delist() {
	w, b := s.waiter, &s.e.blocked
	if w == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, key := range w.keys {
		i := after(b.queues[key], w.arrival-1)
		if b.queues[key] = slices.Delete(b.queues[key], i, i+1); len(b.queues[key]) == 0 {
			delete(b.queues, key)
		}
	}
	endTurn(&w.turn)
	s.waiter = nil
	b.count.Add(-1)
	s.Blocked.Store(false)
}

// stepAside frees the writers who wait for this session's turn.
func (s *Session) stepAside() {
	if w := s.waiter; w != nil {
		s.e.blocked.mu.Lock()
		defer s.e.blocked.mu.Unlock()
		w.stalled = true
		endTurn(&w.turn)
		endTurn(&w.attempt)
	}
}

func endTurn(t **turn) {
	if *t != nil {
		close((*t).done)
		*t = nil
	}
}

// block runs an enlisted command again on each turn, until it succeeds, its time
// is up or its client leaves.
func (s *Session) block(f *frame) error {
	w := s.waiter
	s.takesTurns = true
	defer s.leaveRound(w)
	var deadline int64
	if timeout := f.Notes.Wait.Timeout; timeout > 0 {
		deadline = s.now() + timeout
	}
	ctx := s.e.ctx
	if s.link != nil {
		var stop func()
		ctx, stop = s.link.Watch()
		defer stop()
	}
	s.flushEarly()
	for {
		s.traceBlocked(f)
		f.MayBlock = !s.e.Clock.Await(ctx, deadline, w.wake)
		s.e.blocked.mu.Lock()
		w.attempt, w.turn = w.turn, nil
		s.e.blocked.mu.Unlock()
		if ctx.Err() != nil || s.link != nil && s.link.Gone() {
			return cmp.Or(context.Cause(s.e.ctx), ErrCallerGone)
		}
		if !f.MayBlock && len(w.keys) > 0 {
			s.timeOut(f)
			return nil
		}
		if err := s.authorize(f); err != nil { // the user may have changed, or be gone
			return err
		}
		if err := s.execute(f); !errors.Is(err, command.ErrBlocked) {
			return err
		}
		endTurn(&w.attempt)
	}
}

// timeOut answers a command that waited for its keys in vain. It does not look at
// them again, since one of the wrong type by now is no error.
func (s *Session) timeOut(f *frame) {
	s.readClock()
	mark := s.Out.Begin(0)
	s.Out.NullArray()
	s.Out.End(mark)
	f.replySize = s.Out.Size(mark)
}

// leaveRound ends a waiter's last attempt. One that was on no one's turn, having
// stepped aside, starts a round of its own.
func (s *Session) leaveRound(w *waiter) {
	s.delist()
	s.takesTurns = false
	if w.attempt == nil {
		s.serveBlocked()
		return
	}
	r := w.attempt.round
	s.handOver(r)
	endTurn(&w.attempt)
	<-r.over
}
