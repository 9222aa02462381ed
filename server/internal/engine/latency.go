package engine

import (
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/tiering"
)

// Latency is how much of Upstash's timing is modelled.
type Latency uint8

// The latency modes.
const (
	LatencyStalls Latency = iota // a reload lasts at least as long as on Upstash
	LatencyOff
	LatencyFull // also round trips, costs by size, and the plan's commands a second
)

// pacer is what all sessions share under full latency.
type pacer struct {
	mu       sync.Mutex // guards the rest
	commands *rate.Limiter
	linkFree time.Time // when the shared link has carried all that it was given
}

// pace is a session's place in modelled time.
type pace struct {
	due time.Time // when the replies so far would have reached the client
}

func (e *Engine) reloadTime(elements int) time.Duration {
	if e.Latency == LatencyOff {
		return 0
	}
	return e.Plan().ReloadTime(elements)
}

// Paced reports whether the transport must call Arrive and Depart.
func (s *Session) Paced() bool { return s.e.Latency == LatencyFull && s.kind != Direct }

// Arrive marks the start of a request or pipeline, which pays one round trip.
func (s *Session) Arrive() {
	if s.Paced() {
		s.pace.due = time.Now().Add(limits.RoundTrip)
	}
}

// Depart waits until the replies so far would have reached the client. The time
// that the commands really took counts towards it.
func (s *Session) Depart() {
	if s.Paced() {
		_ = tiering.Sleep(s.e.ctx, time.Until(s.pace.due)) // on Close the replies go at once
	}
}

// charge adds the modelled time of a command.
func (s *Session) charge(f *frame) {
	if !s.Paced() {
		return
	}
	work := limits.Work{Bytes: f.size + f.replySize, Elements: f.replyElements, Scanned: f.Notes.Scanned}
	p := &s.e.pacer
	p.mu.Lock()
	defer p.mu.Unlock()
	p.linkFree = later(p.linkFree, time.Now()).Add(work.LinkTime())
	s.pace.due = later(s.pace.due.Add(work.Time()), p.linkFree)
}

// throttle makes a command wait its turn under the plan's commands a second,
// with a burst of one second's worth.
func (s *Session) throttle() error {
	perSecond := int(s.plan.CommandsPerSecond)
	if !s.Paced() || perSecond == 0 {
		return nil
	}
	p := &s.e.pacer
	p.mu.Lock()
	if p.commands == nil || p.commands.Burst() != perSecond {
		p.commands = rate.NewLimiter(rate.Limit(perSecond), perSecond)
	}
	delay := p.commands.Reserve().Delay()
	p.mu.Unlock()
	if delay > 0 {
		s.flushEarly()
	}
	return tiering.Sleep(s.e.ctx, delay)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
