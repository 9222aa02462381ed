package engine

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/fakestash/fakestash/server/internal/command"
	"github.com/fakestash/fakestash/server/internal/resp"
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/dense"
)

var (
	errDynamicKey     = errors.New("ERR Dynamic keys are not allowed in Lua scripts when 'allow-key-locking' flag is set")
	errReadOnlyScript = errors.New("READONLY Write commands are not allowed from read-only scripts")
)

// scriptScope resolves a script, whose flags decide what it locks.
func (s *Session) scriptScope(f *frame) (_ scope, err error) {
	if f.rules, err = f.Script(); err != nil {
		return nothing, err
	}
	if f.rules.KeyLocking = f.rules.KeyLocking || s.e.StrictKeyLocking; !f.rules.KeyLocking {
		return everything, nil
	}
	if !f.rules.NoWrites {
		return keysOnly, nil
	}
	for i := range f.keys {
		f.keys[i].Access = command.Read
	}
	return itsKeys, nil
}

// Nested implements [command.Engine].
func (s *Session) Nested(args [][]byte, out *resp.Reply) error {
	script := s.current
	f := script.nested()
	s.begin(f, args, out)
	err := s.admitNested(script, f)
	if err == nil {
		s.observeScriptCall(script, f)
		err = s.warmLocked(f.keys)
	}
	if err == nil {
		err = s.run(f)
	}
	s.account(f, err)
	f.forget()
	return err
}

func (s *Session) admitNested(script, f *frame) error {
	if len(f.Args) == 0 {
		return errors.New("ERR Please specify at least one argument for this redis lib call")
	}
	if err := s.lookUp(f); err != nil {
		return err
	}
	rules, writes := script.rules, f.Spec.Is(command.Writes)
	switch {
	case f.Spec.Is(command.NoScript | command.Scripted):
		return errors.New("ERR This Redis command is not allowed from script")
	case writes && (rules.NoWrites || rules.ReadOnly):
		return errReadOnlyScript
	case rules.KeyLocking && f.Spec.Is(command.Global):
		return fmt.Errorf("ERR %s is not allowed in Lua scripts when 'allow-key-locking' flag is set", f.Spec.Name())
	}
	if err := s.authorize(f); err != nil {
		return err
	}
	for _, key := range f.keys {
		if rules.KeyLocking && !script.declares(key.Name) {
			return fmt.Errorf("%w. Key was: %s", errDynamicKey, key.Name)
		}
		if key.Access.Exclusive() && !s.exclusive {
			return errReadOnlyScript
		}
	}
	if _, err := s.checkKeys(f); err != nil {
		return err
	}
	if writes {
		if err := s.journalReady(f); err != nil {
			return err
		}
	}
	if s.kind != Direct && !f.Spec.Is(command.Unbilled) {
		s.e.Meter.Commands.Add(1)
	}
	return nil
}

// declaredKeys is what is known of the keys of one run of a script.
type declaredKeys struct {
	tags    map[string]bool // of its KEYS, if they are too many to search for each call
	strayed bool            // the report has seen it use a key outside them
}

// declares reports whether key has the hash tag of one of the script's KEYS.
func (f *frame) declares(key []byte) bool {
	const few = 32
	tag, d := store.Tag(key), &f.declared
	if len(f.keys) <= few {
		return slices.ContainsFunc(f.keys, func(k command.Key) bool {
			return bytes.Equal(k.Name, key) || bytes.Equal(store.Tag(k.Name), tag)
		})
	}
	if d.tags == nil {
		d.tags = make(map[string]bool, len(f.keys))
		for _, k := range f.keys {
			d.tags[dense.View(store.Tag(k.Name))] = true
		}
	}
	return d.tags[string(tag)]
}
