package engine

import (
	"time"

	"github.com/fakestash/fakestash/store"
)

type observer struct{}

// observeCommand sees each finished command of a client, at any depth. f.Spec is
// nil for one that is unknown or was too large to keep.
func (s *Session) observeCommand(f *frame, err error) {}

// observeChange sees each change to a locked key. v may be nil, and so may s.current.
func (s *Session) observeChange(key []byte, v store.Value, event string) {}

// observeReload sees each wait for a reload, during which s.owner may have held its locks.
func (s *Session) observeReload(key string, entry store.Entry, waited time.Duration) {}

// observeScriptCall sees each call that a script is about to make.
func (s *Session) observeScriptCall(script, call *frame) {}

// observeRefusal sees a refused connection. e.mu is held.
func (e *Engine) observeRefusal(err error) {}

// ResetAdvice forgets every finding.
func (e *Engine) ResetAdvice() { e.observer = observer{} }
