package advice

import (
	"cmp"
	"strings"
	"time"

	"github.com/fakestash/fakestash/internal/printable"
	"github.com/fakestash/fakestash/server/internal/command"
)

// Cause is who first caused a finding. Its text is printable.
type Cause struct {
	Client  string // "" if no client did
	Command string
	Time    time.Time

	order int64 // among all causes, since the server's clock may stand still or go back
}

func (c *Collector) cause(by *command.Call, name string) Cause {
	cause := Cause{Command: printable.Text(name), order: c.causes.Add(1)}
	if c.Clock != nil {
		cause.Time = c.Clock.Time().UTC().Truncate(time.Millisecond)
	}
	if by != nil {
		cause.Client = printable.Text(printable.Cut(clientName(by.Client), nameLength))
	}
	return cause
}

// clientName returns what a client has said of itself, or else where it is.
func clientName(c *command.Client) string {
	label := c.Label()
	library := strings.TrimSpace(label.Library + " " + label.Version)
	switch {
	case label.Name != "" && library != "":
		return label.Name + " (" + library + ")"
	case c.Addr == "":
		return "the test's setup"
	}
	return cmp.Or(label.Name, library, "a client at "+c.Addr)
}

func commandOf(by *command.Call) string {
	if by == nil || by.Spec == nil {
		return ""
	}
	return by.Spec.Name()
}
