package command

import (
	"maps"
	"slices"
	"strings"
)

// Called returns the commands that go by a name in any case: one, or for a
// container such as XGROUP all of its subcommands. A space or a bar comes before
// a subcommand's name.
func Called(name string) []*Spec {
	words := strings.Fields(strings.ReplaceAll(name, "|", " "))
	var s *Spec
	table := byName
	for _, word := range words {
		if s = named(table, []byte(word)); s == nil {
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

// HasKeys reports whether the command can name a key.
func (s *Spec) HasKeys() bool { return s.keys != nil }
