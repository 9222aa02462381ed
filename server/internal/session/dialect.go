package session

import (
	"cmp"

	"github.com/fakestash/fakestash/server/internal/db"
)

// adapt lets the service's dialect have its say on a command, given the result of looking it up.
func (s *Session) adapt(c *call, lookUp error) error {
	if c.outer == nil {
		c.Dialect.Tick()
	}
	if c.Spec == nil {
		c.Spec = c.Dialect.Extra(c.Args)
		if c.Spec != nil {
			lookUp = nil
		}
	}
	if s.origin.Kind != RESP || c.place == inExec {
		return lookUp
	}
	return cmp.Or(c.Dialect.Admit(&c.Call), lookUp)
}

// timeouts returns the clock by which a blocked command times out, and its time at the command's start.
func (s *Session) timeouts() (clock *db.Clock, now int64) {
	if s.service.Dialect != nil {
		clock = new(db.Clock)
		return clock, clock.Now()
	}
	return s.service.DB.Clock, s.tx.Now()
}
