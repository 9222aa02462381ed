package db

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
	"slices"
	"sync"

	"github.com/fakestash/fakestash/internal/nudge"
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/dense"
)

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
	interest interest

	mu       sync.Mutex // guards the rest
	arrivals int64
	queues   map[string][]*waiter
}

func (b *blocked) on(h *store.Handle) bool {
	if !b.interest.may(h) {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.queues[string(h.Name)]) > 0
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

// blocking is a transaction's part in the turns.
type blocking struct {
	woken  dense.Table[struct{}] // keys that it changed and on which commands are blocked, each once
	waiter *waiter               // from its first wait until it leaves the round that serves it
}

func (tx *Tx) wake(key string) {
	if tx.woken.Find(key) == nil {
		tx.woken.Append(key, struct{}{})
	}
}

// serveBlocked gives a turn to those who wait for the keys that the transaction changed.
func (tx *Tx) serveBlocked() {
	if tx.woken.Len() == 0 {
		return
	}
	r := &round{over: make(chan struct{})}
	defer close(r.over)
	for tx.handOver(r); len(r.keys) > 0; r.keys = r.keys[1:] {
		key := r.keys[0]
		for arrival := int64(0); ; {
			var done <-chan struct{}
			arrival, done = tx.db.blocked.offer(r, key, tx.db.Keys.Peek([]byte(key)).Kind, arrival)
			if done == nil {
				break
			}
			<-done
		}
	}
}

// delegateTurns is serveBlocked for a transaction that is about to wait itself, and may
// have expired a key first. It cannot give turns, since one of them might be its own.
func (tx *Tx) delegateTurns() {
	if tx.woken.Len() > 0 {
		other := tx.db.NewTx("(expire)")
		other.woken, tx.woken = tx.woken, other.woken
		tx.db.running.Go(other.serveBlocked)
	}
}

// handOver moves the keys that the transaction changed to the end of a round.
func (tx *Tx) handOver(r *round) {
	for _, item := range tx.woken.Items() {
		r.keys = append(r.keys, item.Key)
	}
	tx.woken = dense.Table[struct{}]{}
}

// Enlist makes the transaction wait for a value of a kind at one of the keys, or
// take turns again. It comes before Commit, and the caller must Leave in the end.
func (tx *Tx) Enlist(keys [][]byte, kind store.Kind) {
	b := &tx.db.blocked
	b.mu.Lock()
	defer b.mu.Unlock()
	if tx.waiter != nil {
		tx.waiter.stalled = false
		return
	}
	if b.queues == nil {
		b.queues = map[string][]*waiter{}
	}
	b.arrivals++
	w := &waiter{arrival: b.arrivals, kind: kind, wake: make(chan struct{}, 1)}
	for _, key := range keys {
		name := string(key)
		if queue := b.queues[name]; len(queue) == 0 || queue[len(queue)-1] != w {
			w.keys, b.queues[name] = append(w.keys, name), append(queue, w)
			b.interest.add(name, 1)
		}
	}
	tx.waiter = w
}

// Delist takes a transaction that has been served out of the queues. It comes before Commit.
func (tx *Tx) Delist() {
	w, b := tx.waiter, &tx.db.blocked
	if w == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, key := range w.keys {
		i := after(b.queues[key], w.arrival-1)
		b.queues[key] = slices.Delete(b.queues[key], i, i+1)
		if len(b.queues[key]) == 0 {
			delete(b.queues, key)
		}
		b.interest.add(key, -1)
	}
	w.keys = nil
	endTurn(&w.turn)
}

// stepAside frees the writers who wait for this transaction's turn.
func (tx *Tx) stepAside() {
	if w := tx.waiter; w != nil {
		tx.db.blocked.mu.Lock()
		defer tx.db.blocked.mu.Unlock()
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

// AwaitTurn ends an enlisted transaction's attempt, and waits for its next, or for ctx
// to end. It reports whether the deadline, where 0 is never, came first.
func (tx *Tx) AwaitTurn(ctx context.Context, clock *Clock, deadline int64) (timedOut bool) {
	w := tx.waiter
	endTurn(&w.attempt)
	timedOut = clock.Await(ctx, deadline, w.wake)
	tx.db.blocked.mu.Lock()
	defer tx.db.blocked.mu.Unlock()
	w.attempt, w.turn = w.turn, nil
	return timedOut
}

// Leave ends a waiter's last attempt. One that was on no one's turn, having
// stepped aside, starts a round of its own. No lock is held.
func (tx *Tx) Leave() {
	w := tx.waiter
	if w == nil {
		return
	}
	tx.Delist()
	tx.waiter = nil
	if w.attempt == nil {
		tx.serveBlocked()
		return
	}
	r := w.attempt.round
	tx.handOver(r)
	endTurn(&w.attempt)
	<-r.over
}
