package command

import (
	"time"

	"github.com/fakestash/fakestash/server/internal/acl"
)

// Dialect is how a server of package miniredis differs from Upstash. Other servers have none.
//
// With a dialect the database's clock counts only TTLs. What clients see as the time
// of day is the dialect's, and blocking commands time out by the system's clock.
type Dialect interface {
	// Now returns the time of day.
	Now() time.Time
	// Tick comes before each command that is not nested, with no lock held.
	Tick()
	// Extra returns the command that args call if only the dialect has it, or else nil.
	Extra(args [][]byte) *Spec
	// Admit may refuse a connection's command. Its Spec is nil if it is unknown.
	Admit(c *Call) error
	// LogIn stands in for [acl.Users.Authenticate].
	LogIn(c *Call, name, password string) (*acl.User, error)
}

// NewExtra returns a command for [Dialect.Extra]. It has no keys, and is not in the table.
func NewExtra(name string, run func(*Call) error) *Spec {
	r := row{name: name, arity: -1, flags: Unbilled, run: run}
	return &Spec{row: r, ACL: r.acl(0)}
}

// timeOfDay returns the time that TIME shows.
func (c *Call) timeOfDay() time.Time {
	if c.Dialect != nil {
		return c.Dialect.Now()
	}
	return time.UnixMicro(c.Tx.Micros())
}

// epoch returns the start of 1970 by the time of day, as a reading of the database's clock. It is
// 0 without a dialect.
func (c *Call) epoch() int64 {
	if c.Dialect != nil {
		return c.Now - c.Dialect.Now().UnixMilli()
	}
	return 0
}

// useTimeOfDay makes a stream's ids and idle times follow the dialect's clock.
func (c *Call) useTimeOfDay() {
	if c.Spec.Family == "streams" {
		c.Now = max(c.Dialect.Now().UnixMilli(), 0)
	}
}

func (c *Call) authenticate(name, password string) (*acl.User, error) {
	if c.Dialect != nil {
		return c.Dialect.LogIn(c, name, password)
	}
	return c.Users.Authenticate(name, password)
}
