package engine

import (
	"errors"
	"math"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server/internal/advice"
	"github.com/fakestash/fakestash/server/internal/command"
	"github.com/fakestash/fakestash/store"
)

type observer = advice.Collector

var keysSpec, _ = command.Lookup([][]byte{[]byte("KEYS"), nil})

// Findings returns the report's findings, but for the kinds to ignore, and how many more were left out.
func (e *Engine) Findings(ignore func(kind string) bool) (findings []advice.Finding, omitted int) {
	return e.observer.Findings(e.Plan(), e.Tier.Failure(), ignore)
}

// ResetAdvice forgets every finding.
func (e *Engine) ResetAdvice() { e.observer.Reset() }

// observeCommand sees each finished command of a client, at any depth. f.Spec is
// nil for one that is unknown or was too large to keep.
func (s *Session) observeCommand(f *frame, err error) {
	o := &s.e.observer
	if err != nil {
		s.observeError(f, err)
	}
	if f.replyAt == math.MaxInt { // it was refused, or only queued
		return
	}
	if f.Spec.Is(command.Scripted) {
		if !f.rules.KeyLocking || f != &s.top {
			o.GlobalScript(&f.Call, f.keys, f.rules.KeyLocking)
		}
	}
	if err != nil {
		return
	}
	if f.Notes.Trims || f.Notes.Cut || f.Notes.Pending > 0 {
		o.Notes(&f.Call, f.keys)
	}
	if f.Spec == keysSpec {
		o.Keys(&f.Call)
	}
	if f.replyElements > 1 && f.Out == &s.Out && f.Spec != execSpec { // the replies that the cap binds
		o.Reply(&f.Call, f.keys, f.replySize)
	}
}

func (s *Session) observeError(f *frame, err error) {
	if f.Spec != nil && f.Spec.Is(command.Scripted) && errors.Unwrap(err) != nil {
		return // the error of one of its calls, which was seen then
	}
	if refusal, ok := errors.AsType[*limits.Error](err); ok {
		s.e.observer.Refusal(refusal, f.Spec, f.keys, f.size)
	} else if errors.Is(err, errDynamicKey) {
		s.observeKeys(s.current, f)
	}
}

// observeChange sees each change to a locked key. v may be nil, and so may s.current.
func (s *Session) observeChange(key []byte, v store.Value, event string) {
	change := advice.Change{Key: key, Value: v, Event: event, Seeded: s.kind == Direct}
	if f := s.current; f != nil {
		change.Call, change.Payload = &f.Call, f.size
	}
	s.e.observer.Change(&change, &s.e.Keys, s.e.Plan())
}

// observeReload sees each wait for a reload, during which s.owner may have held its locks.
func (s *Session) observeReload(key string, entry store.Entry) {
	if s.kind != Direct {
		global := s.owner.Holding() && s.owner.Global() && s.current != nil && s.current.Spec.Is(command.Scripted) && !s.e.GlobalLocking
		s.e.observer.Reload(key, s.owner.Command, entry, global, s.plan)
	}
}

// observeScriptCall sees each call that a script is about to make.
func (s *Session) observeScriptCall(script, call *frame) {
	if !script.rules.KeyLocking && s.kind != Direct { // with the flag, the call has been checked
		s.observeKeys(script, call)
	}
}

// observeKeys records the first key of a script's run that is outside its tags.
func (s *Session) observeKeys(script, call *frame) {
	for _, key := range call.keys {
		if !script.declared.strayed && !script.declares(key.Name) {
			script.declared.strayed = true
			s.e.observer.Undeclared(&script.Call, key.Name, script.rules.KeyLocking)
		}
	}
}

// observeRefusal sees a refused connection. e.mu is held.
func (e *Engine) observeRefusal(err error) {
	if refusal, ok := errors.AsType[*limits.Error](err); ok {
		e.observer.Refusal(refusal, nil, nil, 0)
	}
}
