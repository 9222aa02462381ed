package command

import "errors"

var scriptCommands = []row{}

// ScriptRules is what a script's flags, and the command that runs it, ask of the engine.
type ScriptRules struct {
	KeyLocking bool // allow-key-locking: lock its keys, not the database
	NoWrites   bool // no-writes: key locks are shared, and writes are refused
	ReadOnly   bool // run by EVAL_RO, EVALSHA_RO or FCALL_RO: writes are refused
}

// Script finds or compiles the script that a [Scripted] command names, for its
// handler to run. The engine calls it first, with no lock of the command's held.
func (c *Call) Script() (ScriptRules, error) {
	_ = c.program
	return ScriptRules{}, errors.New("ERR scripts are not built yet")
}
