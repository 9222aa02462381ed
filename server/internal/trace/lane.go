package trace

import (
	"cmp"
	"slices"
	"time"
)

const (
	quick     = 2 * time.Millisecond   // a shorter stretch joins a run, unless it is part of a reload
	runGap    = 100 * time.Millisecond // a longer pause ends a run
	runLength = time.Second
	maxRuns   = 512
	maxSlow   = 256
)

// lane keeps runs of quick commands apart from slow spans, so that no number of
// the first pushes out one of the second.
type lane struct {
	name   string
	client int64
	pool   string // empty for a connection's own lane
	slot   int    // in the pool

	open       Span // its State is empty between commands
	runs, slow []Span
	inRun      bool // the last span to end joined a run
	usedAt     time.Duration
}

func (l *lane) idle() bool { return l.open.State == "" }

// end closes the open span, in which so many commands ended.
func (l *lane) end(now time.Duration, commands int) {
	s := l.open
	l.open, l.usedAt = Span{}, now
	s.End, s.Commands = now, commands
	switch {
	case s.State == "":
	case s.Duration() < quick && s.State != Reloading && s.Lock != Reload:
		l.addQuick(s)
	default:
		l.addSlow(s)
	}
}

func (l *lane) addQuick(s Span) {
	run := Span{State: Running, Start: s.Start, End: s.End, Command: s.Command, Key: s.Key, Commands: s.Commands, Slowest: s.Duration()}
	if n := len(l.runs); l.inRun && s.Start-l.runs[n-1].End <= runGap && l.runs[n-1].Duration() < runLength {
		last := &l.runs[n-1]
		run.Start, run.Commands, run.Slowest = last.Start, last.Commands+run.Commands, max(last.Slowest, run.Slowest)
		*last = run
		return
	}
	if len(l.runs) == maxRuns {
		l.runs = slices.Delete(l.runs, 0, 1)
	}
	l.runs, l.inRun = append(l.runs, run), true
}

// addSlow makes room by forgetting the shortest stall of the older half, so both
// the latest spans and the worst stalls stay.
func (l *lane) addSlow(s Span) {
	if len(l.slow) == maxSlow {
		least := 0
		for i := range l.slow[:maxSlow/2] {
			if weight(&l.slow[i]) < weight(&l.slow[least]) {
				least = i
			}
		}
		l.slow = slices.Delete(l.slow, least, least+1)
	}
	l.slow, l.inRun = append(l.slow, s), false
}

func weight(s *Span) time.Duration {
	if s.State == Blocked {
		return 0
	}
	return s.Duration()
}

// copy returns the lane with its spans out of order, to be sorted with no mutex held.
func (l *lane) copy(from, now time.Duration) Lane {
	spans := []Span{}
	for _, kept := range [...][]Span{l.slow, l.runs} {
		first, _ := slices.BinarySearchFunc(kept, from, func(s Span, from time.Duration) int { return cmp.Compare(s.End, from) })
		spans = append(spans, kept[first:]...)
	}
	if open := l.open; !l.idle() {
		open.End, open.Open = now, true
		spans = append(spans, open)
	}
	return Lane{l.name, l.client, spans}
}

func byTime(a, b Span) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End)) }
