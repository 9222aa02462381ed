package command

import (
	"context"
	"errors"
	"time"

	"github.com/fakestash/fakestash/server/internal/resp"
	"github.com/fakestash/fakestash/server/internal/script"
)

var scriptCommands = []row{
	{"EVAL", -3, Scripted | NoScript, counted(2, 1, Edit), runScript},
	{"EVALSHA", -3, Scripted | NoScript, counted(2, 1, Edit), runScript},
	{"EVALSHA_RO", -3, Reads | Scripted | NoScript, counted(2, 1, Read), runScript},
	{"EVAL_RO", -3, Reads | Scripted | NoScript, counted(2, 1, Read), runScript},
	{"SCRIPT EXISTS", -3, NoScript, nil, scriptExists},
	{"SCRIPT FLUSH", -2, NoScript, nil, scriptFlush},
	{"SCRIPT KILL", 2, NoScript, nil, scriptKill},
	{"SCRIPT LOAD", 3, NoScript, nil, scriptLoad},
}

// ScriptRules is what a script's flags, and the command that runs it, ask of the session.
type ScriptRules struct {
	KeyLocking bool // allow-key-locking: lock its keys, not the database
	NoWrites   bool // no-writes: key locks are shared, and writes are refused
	ReadOnly   bool // run by EVAL_RO, EVALSHA_RO or FCALL_RO: writes are refused
}

// Script finds or compiles the script that a [Scripted] command names, for its
// handler to run. The session calls it first, with no lock of the command's held.
func (c *Call) Script() (rules ScriptRules, err error) {
	switch c.Spec.name {
	case "EVAL_RO", "EVALSHA_RO", "FCALL_RO":
		rules.ReadOnly = true
	}
	c.program, err = c.findProgram()
	if err != nil {
		return rules, err
	}
	rules.KeyLocking = c.program.Flags&script.KeyLocking != 0
	rules.NoWrites = c.program.Flags&script.NoWrites != 0
	return rules, nil
}

// Program returns what [Call.Script] last found.
func (c *Call) Program() *script.Program { return c.program }

var errNoScript = errors.New("NOSCRIPT No matching script. Please use EVAL.")

func (c *Call) findProgram() (*script.Program, error) {
	const shaLength = 40
	_, badCount := c.scriptKeyCount()
	switch c.Spec.name {
	case "FCALL", "FCALL_RO":
		return c.findFunction(badCount)
	case "EVALSHA", "EVALSHA_RO":
		p := c.Scripts.Find(c.Args[1])
		if p == nil && (badCount == nil || len(c.Args[1]) != shaLength) {
			return nil, errNoScript
		}
		return p, badCount
	}
	if badCount != nil {
		return nil, badCount
	}
	return c.Scripts.Compile(c.Args[1])
}

func (c *Call) scriptKeyCount() (int, error) {
	n, err := parseInt(c.Args[2])
	switch {
	case n < 0:
		return 0, errors.New("ERR Number of keys can't be negative")
	case n > int64(len(c.Args)-3):
		return 0, errTooFewKeys
	}
	return int(n), err
}

// EVAL script numkeys [key ...] [arg ...], and likewise EVALSHA, FCALL and their _RO forms
func runScript(c *Call) error {
	n, err := c.scriptKeyCount()
	if err != nil {
		return err
	}
	return c.program.Run(scriptHost{c}, c.Plan, c.Args[3:3+n], c.Args[3+n:], c.Out)
}

// scriptHost is the [script.Host] of a running command.
type scriptHost struct{ c *Call }

func (h scriptHost) Nested(args [][]byte, out *resp.Reply) error {
	return h.c.Session.Nested(args, out)
}
func (h scriptHost) Seed() uint64             { return h.c.seed() }
func (h scriptHost) Context() context.Context { return h.c.Server.Context() }
func (h scriptHost) Worked() time.Duration    { return h.c.Client.worked }
func (h scriptHost) Waited() time.Duration    { return h.c.Tx.Waited() }
func (h scriptHost) Explained() time.Duration { return h.c.Client.explained }

func (h scriptHost) Permits(args [][]byte) (bool, error) {
	spec, err := Lookup(args)
	user := h.c.Client.User.Load()
	if err != nil || user == nil { // the Go API runs commands as no user
		return err == nil, err
	}
	permitted := user.MayRun(spec.ACL) == nil
	for _, key := range spec.AppendKeys(nil, args) {
		permitted = permitted && user.MayAccess(key.Name) == nil
	}
	if spec.name == "PUBLISH" {
		permitted = permitted && user.MayUseChannel(string(args[1])) == nil
	}
	return permitted, nil
}

// SCRIPT LOAD script
func scriptLoad(c *Call) error {
	p, err := c.Scripts.Load(c.Args[2])
	if err != nil {
		return err
	}
	c.Out.String(p.Name)
	return nil
}

// SCRIPT EXISTS sha1 [sha1 ...]
func scriptExists(c *Call) error {
	c.Out.Array(len(c.Args) - 2)
	for _, sha := range c.Args[2:] {
		c.Out.Flag(c.Scripts.Find(sha) != nil)
	}
	return nil
}

// SCRIPT FLUSH [ASYNC | SYNC]
func scriptFlush(c *Call) error {
	if !onlyFlushMode(c.Args[2:]) {
		return errors.New("ERR SCRIPT FLUSH only support SYNC|ASYNC option")
	}
	c.Scripts.FlushScripts()
	return c.ok(nil)
}

// SCRIPT KILL, and FUNCTION KILL. Upstash kills nothing: its time limit does that.
func scriptKill(*Call) error { return errors.New("NOTBUSY No scripts in execution right now.") }
