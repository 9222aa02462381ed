package trace

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/fakestash/fakestash/internal/printable"
)

const (
	quick     = 2 * time.Millisecond   // a shorter stretch joins a run, unless it is part of a reload
	runGap    = 100 * time.Millisecond // a longer pause ends a run
	runLength = time.Second
	maxRuns   = 512
	maxSlow   = 256
	maxName   = 256
)

// lane keeps runs of quick commands apart from slow spans, so that no number of
// the first pushes out one of the second. A quick command allocates nothing in it.
type lane struct {
	shared string      // its name in a pool; empty for a connection's own lane
	taken  atomic.Bool // a command has this shared lane

	mu     sync.Mutex // guards the rest
	client Client     // its owner, or the last to take it
	open   Span       // its State is empty between commands
	run    Span       // the run that the next quick command may join; its State is empty if there is none
	// The keys of those two, which become strings only when they are kept or read.
	openKey, runKey []byte

	runs []Span
	slow []ownedSpan
}

// ownedSpan is a span. If it belongs to a connection that has no lane of its own, it also names that connection.
type ownedSpan struct {
	Span
	client int64
	name   string
}

// begin opens a span. The lane is idle.
func (l *lane) begin(now time.Duration, state State, command string, key []byte) {
	l.open = Span{}
	l.open.State = state
	l.open.Start = now
	l.open.Command = command
	l.openKey = append(l.openKey[:0], key[:min(len(key), maxName+utf8.UTFMax)]...)
}

func (l *lane) idle() bool { return l.open.State == "" }

// end closes the open span, if there is one, and notes how many commands ended in it.
func (l *lane) end(now time.Duration, commands int) {
	s := &l.open
	s.End, s.Commands = now, commands
	switch {
	case l.idle():
	case now-s.Start < quick && s.State != Reloading && s.Lock != Reload:
		l.addQuick(s)
	default:
		l.addSlow(l.opened(now))
	}
	s.State = ""
}

func (l *lane) addQuick(s *Span) {
	run := &l.run
	if run.State == "" || s.Start-run.End > runGap || run.End-run.Start >= runLength {
		l.endRun()
		run.State, run.Start = Running, s.Start
	}
	run.End, run.Command = s.End, s.Command
	run.Commands += s.Commands
	run.Slowest = max(run.Slowest, s.End-s.Start)
	l.runKey, l.openKey = l.openKey, l.runKey
}

func (l *lane) endRun() {
	if l.run.State == "" {
		return
	}
	if len(l.runs) == maxRuns {
		l.runs = slices.Delete(l.runs, 0, 1)
	}
	l.runs = append(l.runs, withKey(l.run, l.runKey))
	l.run = Span{}
}

// addSlow makes room by forgetting the shortest stall of the older half, so both
// the latest spans and the worst stalls stay.
func (l *lane) addSlow(s ownedSpan) {
	l.endRun()
	if len(l.slow) == maxSlow {
		least := 0
		for i := range l.slow[:maxSlow/2] {
			if l.slow[i].weight() < l.slow[least].weight() {
				least = i
			}
		}
		l.slow = slices.Delete(l.slow, least, least+1)
	}
	l.slow = append(l.slow, s)
}

func (s *ownedSpan) weight() time.Duration {
	if s.State == Blocked {
		return 0
	}
	return s.Duration()
}

// heaviest returns the lane's longest stall, which is what would be lost if the lane were dropped.
func (l *lane) heaviest() (most time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range l.slow {
		most = max(most, l.slow[i].weight())
	}
	return most
}

// opened returns the open span as it would be if it ended now.
func (l *lane) opened(now time.Duration) ownedSpan {
	s := ownedSpan{Span: withKey(l.open, l.openKey)}
	s.End = max(now, s.Start)
	if l.shared != "" && l.client.Pool == Connections && (s.State != Running || s.Duration() >= quick) {
		s.client, s.name = l.client.ID, l.clientName()
	}
	return s
}

func withKey(s Span, key []byte) Span {
	s.Key = Clip(string(key))
	return s
}

// Clip copies as much of a name as a recording keeps.
func Clip(name string) string { return strings.Clone(printable.Cut(name, maxName)) }

// clientName names the lane under which the present client's slow spans are shown.
func (l *lane) clientName() string {
	if l.client.Pool != Connections {
		return l.shared
	}
	return cmp.Or(Clip(l.client.Name()), "client "+strconv.FormatInt(l.client.ID, 10))
}

// copy returns the lane with its spans out of order, and apart from it those that
// belong to a connection with no lane of its own.
func (l *lane) copy(from, now time.Duration) (own Lane, guests []ownedSpan) {
	l.mu.Lock()
	defer l.mu.Unlock()
	own = Lane{Name: l.shared, Spans: []Span{}}
	if l.shared == "" {
		own.Name, own.Client = l.clientName(), l.client.ID
	}
	add := func(s ownedSpan) {
		switch {
		case s.End < from:
		case s.client != 0:
			guests = append(guests, s)
		default:
			own.Spans = append(own.Spans, s.Span)
		}
	}
	for i := range l.slow {
		add(l.slow[i])
	}
	for i := range l.runs {
		add(ownedSpan{Span: l.runs[i]})
	}
	if l.run.State != "" {
		add(ownedSpan{Span: withKey(l.run, l.runKey)})
	}
	if !l.idle() {
		open := l.opened(now)
		open.Open = true
		add(open)
	}
	return own, guests
}
