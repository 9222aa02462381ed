package engine

import "errors"

// ErrDrop tells a transport to drop its client without a reply to the last command.
var ErrDrop = errors.New("connection dropped")

// StatusError tells REST to answer the whole request with an HTTP status.
type StatusError struct {
	Status int
	Text   string
}

func (e *StatusError) Error() string { return e.Text }

// Faults holds the injected faults.
type Faults struct{}

// injectFault applies the first fault that a client's command meets. No lock is held.
func (s *Session) injectFault(*frame) (dropAfter bool, err error) { return false, nil }
