package console

import (
	"slices"
	"sync"
	"time"
)

// ticketLife is how long a page keeps its place without asking again.
const ticketLife = 3 * time.Second

// queue lets one lesson run at a time, since each takes a core and would disturb
// another's timings. A page that waits holds a ticket, and not a connection.
type queue struct {
	mu      sync.Mutex // guards the rest
	running bool
	waiting []ticket
}

type ticket struct {
	id      string
	askedAt time.Time
}

// enter returns how many are ahead of a ticket. If none is, its turn has come, and the caller must leave.
func (q *queue) enter(id string) (ahead int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = slices.DeleteFunc(q.waiting, func(t ticket) bool { return time.Since(t.askedAt) > ticketLife })
	ahead = slices.IndexFunc(q.waiting, func(t ticket) bool { return t.id == id })
	if ahead < 0 {
		ahead = len(q.waiting)
		q.waiting = append(q.waiting, ticket{id: id})
	}
	q.waiting[ahead].askedAt = time.Now()
	if q.running {
		return ahead + 1
	}
	if ahead == 0 {
		q.running = true
		q.waiting = q.waiting[1:]
	}
	return ahead
}

func (q *queue) leave() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.running = false
}
