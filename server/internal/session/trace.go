package session

import (
	"slices"
	"time"

	"github.com/fakestash/fakestash/server/internal/db"
	"github.com/fakestash/fakestash/server/internal/trace"
	"github.com/fakestash/fakestash/store"
)

// tracer holds the recordings in progress. While there is none, each of a trail's
// methods costs one atomic load.
type tracer = sharedList[*trace.Recorder]

// pools names the lanes that sessions of each kind share.
var pools = [...]string{RESP: "", REST: "REST", Direct: "Go API"}

// Record starts a recording, which includes the stalls that are under way.
func (s *Service) Record() *trace.Recorder {
	return trace.Start(func(r *trace.Recorder) []trace.Step {
		s.tracer.add(r)
		return s.stepsSoFar()
	})
}

// StopRecording ends a recording.
func (s *Service) StopRecording(r *trace.Recorder) {
	r.Stop()
	s.tracer.remove(r)
}

// trail tells the recordings of each step of one client's commands.
type trail struct {
	session *Session
	step    trace.Step // lives here so that it is not allocated
}

func (t *trail) on() bool { return t.session.service.tracer.items() != nil }

// run marks the start of a command or of a blocked one's next attempt, or the end of a wait.
func (t *trail) run() { t.mark(trace.Running) }

// block marks that the command waits for data.
func (t *trail) block() { t.mark(trace.Blocked) }

// done marks the end of a command, which run has not seen if it was refused or queued.
func (t *trail) done() { t.mark("") }

func (t *trail) mark(state trace.State) {
	if t.on() {
		t.take(trace.Span{State: state}, nil)
	}
}

// wait marks a wait from its first moment. Joining a lock's queue later changes nothing.
func (t *trail) wait(wait db.Wait) {
	if !t.on() {
		return
	}
	s := t.session
	if wait.Kind == db.Reload {
		t.take(s.service.reloadSpan(string(wait.Name), s.tx.Owner().Scope()), nil)
		return
	}
	if wait.Queued && t.step.Span.State == trace.Waiting {
		return
	}
	t.take(waitSpan(wait.Kind, string(wait.Name)), func() (int64, string) {
		ahead := s.service.DB.Locks().Find(wait.Kind, string(wait.Name)).Ahead(s.ID)
		return ahead.Client, ahead.Command
	})
}

func (t *trail) take(span trace.Span, ahead func() (int64, string)) {
	s := t.session
	c := &s.top
	span.Command = "(unknown)"
	if c.Spec != nil {
		span.Command = c.Spec.Name()
	}
	if span.State != trace.Reloading && len(c.keys) > 0 {
		span.Key = t.step.Span.Key
		if span.Key != string(c.keys[0].Name) {
			span.Key = trace.Clip(c.keys[0].Name)
		}
	}
	t.step = trace.Step{Client: trace.Client{ID: s.ID, Name: s.Label().Name, Pool: pools[s.origin.Kind]}, Span: span, Ahead: ahead}
	for _, r := range s.service.tracer.items() {
		r.Take(&t.step)
	}
}

func waitSpan(kind db.LockKind, tag string) trace.Span {
	return trace.Span{State: trace.Waiting, Lock: string(kind), Tag: trace.Clip(tag)}
}

// reloadSpan describes the wait for a reload of a command that holds the locks of a scope.
func (s *Service) reloadSpan(key string, holds store.Scope) trace.Span {
	entry := s.Keys.Peek([]byte(key))
	span := trace.Span{State: trace.Reloading, Key: trace.Clip(key), Modelled: s.reloadTime(&entry) >= time.Millisecond}
	if holds == store.Everything {
		span.Lock = trace.GlobalLock
	} else if holds != store.NoKeys {
		span.Lock = trace.TagLock
	}
	return span
}

// stepsSoFar describes the commands that hold or wait for something, those who
// are waited for first.
func (s *Service) stepsSoFar() (steps []trace.Step) {
	locks := s.DB.Locks().Contended()
	s.mu.Lock()
	defer s.mu.Unlock()
	add := func(p store.Party, span trace.Span, ahead func() (int64, string)) {
		if p.Client == 0 {
			return // the server's own work
		}
		client := trace.Client{ID: p.Client, Pool: "earlier request"} // REST and the Go API keep no list
		if c := s.clients[p.Client]; c != nil {
			client.Name, client.Pool = c.Label().Name, ""
		}
		span.Command = p.Command
		steps = append(steps, trace.Step{Client: client, Span: span, Ahead: ahead})
	}
	holds := map[int64]store.Scope{}
	for _, lock := range locks {
		for _, p := range lock.Holders {
			holds[p.Client] = store.ItsKeys
			if lock.Kind == db.GlobalLock && p.Exclusive {
				holds[p.Client] = store.Everything
			}
			add(p, trace.Span{State: trace.Running}, nil)
		}
	}
	for _, lock := range slices.Backward(locks) { // the reloads, the tags, and then the global lock
		for _, p := range lock.Waiters {
			if lock.Kind == db.Reload {
				add(p, s.reloadSpan(lock.Name, holds[p.Client]), nil)
				continue
			}
			ahead := lock.Ahead(p.Client)
			add(p, waitSpan(lock.Kind, lock.Name), func() (int64, string) { return ahead.Client, ahead.Command })
		}
	}
	for _, c := range s.clients {
		if c.Blocked.Load() {
			add(store.Party{Client: c.ID, Command: c.Last.Load().Name()}, trace.Span{State: trace.Blocked}, nil)
		}
	}
	return steps
}
