package engine

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fakestash/fakestash/server/internal/trace"
	"github.com/fakestash/fakestash/store"
)

// tracer holds the recordings in progress. While there is none, each hook below
// costs one atomic load.
type tracer struct {
	recorders atomic.Pointer[[]*trace.Recorder] // nil for none; never changed in place
	mu        sync.Mutex                        // orders its changes
}

func (t *tracer) on() bool { return t.recorders.Load() != nil }

func (t *tracer) list() []*trace.Recorder {
	if list := t.recorders.Load(); list != nil {
		return *list
	}
	return nil
}

func (t *tracer) change(edit func([]*trace.Recorder) []*trace.Recorder) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if list := edit(slices.Clone(t.list())); len(list) > 0 {
		t.recorders.Store(&list)
	} else {
		t.recorders.Store(nil)
	}
}

// trail is the step that a session is recording. It lives here so that it is not allocated.
type trail struct{ step trace.Step }

// pools names the lanes that sessions of each kind share.
var pools = [...]string{RESP: "", REST: "REST", Direct: "Go API"}

// Record starts a recording, which includes the stalls that are under way.
func (e *Engine) Record() *trace.Recorder {
	return trace.Start(func(r *trace.Recorder) []trace.Step {
		e.tracer.change(func(list []*trace.Recorder) []*trace.Recorder { return append(list, r) })
		return e.stepsSoFar()
	})
}

// StopRecording ends a recording.
func (e *Engine) StopRecording(r *trace.Recorder) {
	r.Stop()
	e.tracer.change(func(list []*trace.Recorder) []*trace.Recorder {
		return slices.DeleteFunc(list, func(other *trace.Recorder) bool { return other == r })
	})
}

// traceRun marks the start of a client's command, or of a blocked one's next attempt.
func (s *Session) traceRun(*frame) {
	if s.e.tracer.on() {
		s.mark(trace.Running)
	}
}

// traceLockWait marks that the session has queued for a tag, or with nil for the global lock.
func (s *Session) traceLockWait(tag []byte) {
	if !s.e.tracer.on() {
		return
	}
	want := store.LockState{Global: tag == nil, Tag: string(tag)}
	s.trace(waitFor(want), func() (int64, string) {
		for _, lock := range s.e.Locks.Snapshot() {
			if lock.Global == want.Global && lock.Tag == want.Tag {
				return ahead(lock, s.ID)
			}
		}
		return 0, ""
	})
}

// traceLoad marks that the session waits for a reload.
func (s *Session) traceLoad(key string) {
	if !s.e.tracer.on() {
		return
	}
	span := s.e.reloadOf(key)
	if s.owner.Holding() {
		span.Lock = lockKind(s.owner.Global())
	}
	s.trace(span, nil)
}

// traceResume marks that the session has its locks, or that its reload has ended.
func (s *Session) traceResume() {
	if s.e.tracer.on() {
		s.mark(trace.Running)
	}
}

// traceBlocked marks that the command waits for data.
func (s *Session) traceBlocked(*frame) {
	if s.e.tracer.on() {
		s.mark(trace.Blocked)
	}
}

// traceDone marks the end of a client's command, which traceRun has not seen if it was refused or queued.
func (s *Session) traceDone(*frame) {
	if s.e.tracer.on() {
		s.mark("")
	}
}

func (s *Session) mark(state trace.State) { s.trace(trace.Span{State: state}, nil) }

// trace tells every recorder of a step of the client's command.
func (s *Session) trace(span trace.Span, ahead func() (int64, string)) {
	f, step := &s.top, &s.trail.step
	if f.Args == nil && span.State != "" {
		return // the server's own work
	}
	span.Command = "(unknown)"
	if f.Spec != nil {
		span.Command = f.Spec.Name()
	}
	if span.State != trace.Reloading && len(f.keys) > 0 {
		if span.Key = step.Span.Key; span.Key != string(f.keys[0].Name) {
			span.Key = trace.Clip(f.keys[0].Name)
		}
	}
	*step = trace.Step{Client: trace.Client{ID: s.ID, Name: s.Label().Name, Pool: pools[s.kind]}, Span: span, Ahead: ahead}
	for _, r := range s.e.tracer.list() {
		r.Take(step)
	}
}

func lockKind(global bool) string {
	if global {
		return trace.GlobalLock
	}
	return trace.TagLock
}

func waitFor(lock store.LockState) trace.Span {
	return trace.Span{State: trace.Waiting, Lock: lockKind(lock.Global), Tag: trace.Clip(lock.Tag)}
}

func (e *Engine) reloadOf(key string) trace.Span {
	entry := e.Keys.Peek([]byte(key))
	return trace.Span{State: trace.Reloading, Key: trace.Clip(key), Modelled: e.reloadTime(entry.Len()) >= time.Millisecond}
}

// ahead returns who keeps a waiter from a lock: a holder, or, if the waiter could
// share with the holders, the head of the queue.
func ahead(lock store.LockState, waiter int64) (client int64, command string) {
	i := slices.IndexFunc(lock.Waiters, func(p store.Party) bool { return p.Client == waiter })
	if i < 0 || len(lock.Holders) == 0 {
		return 0, "" // it has the lock by now
	}
	party := lock.Holders[0]
	if !party.Exclusive && !lock.Waiters[i].Exclusive {
		party = lock.Waiters[0]
	}
	return party.Client, party.Command
}

// stepsSoFar describes the commands that hold or wait for something, those who
// are waited for first.
func (e *Engine) stepsSoFar() (steps []trace.Step) {
	locks, loads := e.Locks.Snapshot(), e.Tier.Loads()
	e.mu.Lock()
	defer e.mu.Unlock()
	add := func(p store.Party, span trace.Span, ahead func() (int64, string)) {
		if p.Client == 0 || strings.HasPrefix(p.Command, "(") {
			return // the server's own work
		}
		client := trace.Client{ID: p.Client, Pool: "earlier request"} // REST and the Go API keep no list
		if c := e.clients[p.Client]; c != nil {
			client.Name, client.Pool = c.Label().Name, ""
		}
		span.Command = p.Command
		steps = append(steps, trace.Step{Client: client, Span: span, Ahead: ahead})
	}
	held := map[int64]string{}
	for _, lock := range locks {
		for _, p := range lock.Holders {
			held[p.Client] = lockKind(lock.Global && p.Exclusive)
			add(p, trace.Span{State: trace.Running}, nil)
		}
	}
	for _, load := range loads {
		for _, p := range load.Waiters {
			span := e.reloadOf(load.Key)
			span.Lock = held[p.Client]
			add(p, span, nil)
		}
	}
	for _, lock := range locks {
		for _, p := range lock.Waiters {
			add(p, waitFor(lock), func() (int64, string) { return ahead(lock, p.Client) })
		}
	}
	for _, c := range e.clients {
		if c.Blocked.Load() {
			add(store.Party{Client: c.ID, Command: c.Last.Load().Name()}, trace.Span{State: trace.Blocked}, nil)
		}
	}
	return steps
}
