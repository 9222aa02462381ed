package command

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// This file finds commands by name.

// Lookup returns the command that args call, or the error for a command that
// Upstash lacks or that has the wrong number of arguments. With the second
// error the command is returned too. args is not empty.
func Lookup(args [][]byte) (*Spec, error) {
	s := byName.find(args[0])
	if s == nil {
		return nil, unavailable(args[:1])
	}
	if len(args) > 1 && s.subcommands != nil {
		s = s.subcommands.find(args[1])
		if s == nil {
			return nil, unavailable(args[:2])
		}
	}
	if len(args) != s.arity && (s.arity > 0 || len(args) < -s.arity) {
		return s, s.errArity()
	}
	return s, nil
}

// specTable finds commands by a hash of their names that ignores case. A map of strings would
// need a copy in upper case first, which takes three times as long.
type specTable map[uint64]*Spec

func (x specTable) add(s *Spec) {
	s.word = s.name[strings.IndexByte(s.name, ' ')+1:]
	x[hashWord([]byte(s.word))] = s
}

func hashWord(word []byte) (hash uint64) {
	for _, b := range word {
		hash = 127*hash + uint64(b|0x20)
	}
	return hash
}

func (x specTable) find(word []byte) *Spec {
	if s := x[hashWord(word)]; s != nil && is(word, s.word) {
		return s
	}
	return nil
}

func (s *Spec) errArity() error {
	return fmt.Errorf("ERR wrong number of arguments for '%s' command", s.ACL.Name)
}

// Called returns the commands that go by a name in any case: one, or for a
// container such as XGROUP all of its subcommands. A space or a bar comes before
// a subcommand's name.
func Called(name string) []*Spec {
	words := strings.Fields(strings.ReplaceAll(name, "|", " "))
	var s *Spec
	table := byName
	for _, word := range words {
		s = table.find([]byte(word))
		if s == nil {
			return nil
		}
		table = s.subcommands
	}
	switch {
	case s == nil:
		return nil
	case s.subcommands != nil:
		return slices.Collect(maps.Values(s.subcommands))
	}
	return []*Spec{s}
}
