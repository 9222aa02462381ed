package server

import (
	"cmp"
	"fmt"
	"time"

	"github.com/fakestash/fakestash/server/internal/session"
)

// Trigger chooses the commands that a fault meets. Nothing happens until one of
// its methods that return a [Fault] is called, and a test that calls none fails.
//
// A command meets every matching delay, and then the oldest of the other matching
// faults. Inside MULTI it meets them as it is queued. A script's calls meet none:
// aim at the EVAL, EVALSHA or FCALL that runs it.
type Trigger struct {
	server *Server
	rule   session.FaultRule
	used   func()
}

// On aims a fault at clients' commands, until the fault is removed.
//
// The command is a name in any case, such as "GET" or "XGROUP CREATE", a container
// such as "XGROUP", or "*" for any. The key is a glob that one of the command's
// keys must match; "*" and "" also match a command with no key. The keys of EXEC
// are those of its queued commands, and a script's are its KEYS.
func (s *Server) On(command, key string) Trigger {
	rule := session.FaultRule{Command: command, Key: key, Times: session.Always}
	return Trigger{s, rule, s.misuse.expectEffect(triggerName(rule))}
}

func triggerName(rule session.FaultRule) string {
	return fmt.Sprintf("On(%.64q, %.64q)", rule.Command, rule.Key)
}

// Once is Times(1).
func (t Trigger) Once() Trigger { return t.Times(1) }

// Times ends the fault after it has met n commands. With "*" as the command, it passes
// over those with which clients connect: HELLO, AUTH, SELECT, CLIENT, COMMAND and INFO.
func (t Trigger) Times(n int) Trigger {
	t.rule.Times = n
	return t
}

// Fail answers with an error, such as "ERR boom". The command does not run.
// Inside MULTI, the EXEC that follows is aborted.
func (t Trigger) Fail(text string) *Fault {
	t.server.test().Helper()
	t.rule.Error = text
	return t.add(session.Fail)
}

// Delay makes the command wait for d of real time, or of a [testing/synctest]
// bubble's, with no lock held. It then runs, even if its client has given up.
func (t Trigger) Delay(d time.Duration) *Fault {
	t.server.test().Helper()
	t.rule.Delay = d
	return t.add(session.Delay)
}

// DropBefore closes the connection. The command does not run.
func (t Trigger) DropBefore() *Fault {
	t.server.test().Helper()
	return t.add(session.DropBefore)
}

// DropAfter runs the command, and closes the connection in place of the reply.
// Inside MULTI it closes the connection once EXEC has run.
func (t Trigger) DropAfter() *Fault {
	t.server.test().Helper()
	return t.add(session.DropAfter)
}

// HTTPStatus answers a whole REST request with a status from 400 to 599. The
// command does not run, but those before it in a pipeline have. Commands on
// Redis connections pass, and do not count.
func (t Trigger) HTTPStatus(status int) *Fault {
	t.server.test().Helper()
	t.rule.Status = status
	return t.add(session.HTTPStatus)
}

func (t Trigger) add(effect session.Effect) *Fault {
	t.server.test().Helper()
	t.used()
	t.rule.Effect = effect
	faults := &core(t.server).service.Faults
	fault, err := faults.Add(t.rule)
	if err := cmp.Or(err, t.server.stillOpen()); err != nil {
		t.server.check(fmt.Errorf("%s: %w", triggerName(t.rule), err))
		fault = new(session.Fault) // a stand-in that meets no command, so that its methods still work
	}
	return &Fault{fault.Hits, func() { faults.Remove(fault) }}
}

// Fault is an injected fault.
type Fault struct {
	hits   func() int
	remove func()
}

// Hits returns how many commands the fault has met.
func (f *Fault) Hits() int { return f.hits() }

// Remove ends the fault, and lets the commands that it is delaying go on. A
// second call does nothing.
func (f *Fault) Remove() { f.remove() }
