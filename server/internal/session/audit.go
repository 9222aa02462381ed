package session

import (
	"errors"

	"github.com/fakestash/fakestash/internal/upstash"
	"github.com/fakestash/fakestash/server/internal/advice"
	"github.com/fakestash/fakestash/server/internal/command"
	"github.com/fakestash/fakestash/server/internal/db"
	"github.com/fakestash/fakestash/server/internal/unsupported"
	"github.com/fakestash/fakestash/store"
)

var keysSpec, _ = command.Lookup([][]byte{[]byte("KEYS"), nil})

// audit shows the report what one client does.
type audit struct {
	service    *Service
	seeding    bool // the client is the Go API, whose data counts but whose commands do not
	importing  bool // its data does not count either
	connecting bool // it has a connection, and has done no more than set that up
}

// command sees each finished command, at any depth. c.Spec is nil for one that is
// unknown or was too large to keep.
func (a *audit) command(c *call, err error) {
	found := &a.service.Advice
	if err != nil {
		a.failure(c, err)
	}
	if c.Spec != nil && !c.Spec.Is(command.Unbilled) {
		a.connecting = false
	}
	if c.replyAt == notRun { // it was refused, or only queued
		return
	}
	if c.Spec.Is(command.Scripted) && (!c.script.KeyLocking || c.place == inExec) {
		found.GlobalScript(&c.Call, c.keys, c.script.KeyLocking)
	}
	if err != nil {
		return
	}
	if c.Notes.Tolerated != nil {
		a.unsupported(c, c.Notes.Tolerated)
	}
	if c.Notes.Trims || c.Notes.Cut || c.Notes.Pending > 0 {
		found.Notes(&c.Call, c.keys)
	}
	if c.Notes.Unindexed > 0 {
		found.StaleSearch(&c.Call, c.keys)
	}
	if c.Spec == keysSpec {
		found.Keys(&c.Call)
	}
	if c.replyElements > 1 && c.place != inScript && c.Spec != execSpec { // the replies that the cap binds
		found.Reply(&c.Call, c.keys, c.replySize)
	}
}

func (a *audit) failure(c *call, err error) {
	if c.Spec != nil && c.Spec.Is(command.Scripted) && errors.Unwrap(err) != nil {
		return // the error of one of its calls, which was seen then
	}
	if refusal, ok := errors.AsType[*upstash.Error](err); ok {
		a.service.Advice.Refusal(&c.Call, c.keys, refusal, c.size)
	} else if use, ok := errors.AsType[*unsupported.Error](err); ok {
		a.unsupported(c, use)
	} else if errors.Is(err, errDynamicKey) {
		a.strayKeys(c)
	}
}

// unsupported sees a use of something that Upstash lacks.
func (a *audit) unsupported(c *call, use *unsupported.Error) {
	if !advice.Expected(c.Client, use, a.connecting && c.outer == nil) {
		a.service.Advice.Unsupported(&c.Call, c.keys, use)
	}
}

// change sees each change that the client's transactions make. c is nil outside a handler.
func (a *audit) change(c *call, change *db.Change) {
	if a.importing {
		return
	}
	seen := advice.Change{Change: change, Seeded: a.seeding}
	if c != nil {
		seen.Call, seen.Payload = &c.Call, c.size
	}
	a.service.Advice.Change(&seen, a.service.Plan())
}

// reload sees each wait of a client's command for a reload. running is nil unless
// it waited inside a handler, with its locks held.
func (a *audit) reload(top, running *call, wait *db.Wait) {
	if a.seeding {
		return
	}
	global := running != nil && running.Spec.Is(command.Scripted) &&
		top.Tx.Owner().Scope() == store.Everything && !a.service.DB.OneLock
	a.service.Advice.Reload(&top.Call, wait.Name, &wait.Entry, global)
}

// scriptCall sees each call that a script is about to make.
func (a *audit) scriptCall(c *call) {
	if !c.outer.script.KeyLocking && !a.seeding { // with the flag, the call has been checked
		a.strayKeys(c)
	}
}

// strayKeys records the first key of a script's run that is outside its tags.
func (a *audit) strayKeys(c *call) {
	script := c.outer
	for _, key := range c.keys {
		if !script.script.strayed && !script.declares(key.Name) {
			script.script.strayed = true
			a.service.Advice.Undeclared(&script.Call, key.Name, script.script.KeyLocking)
		}
	}
}
