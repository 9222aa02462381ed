package script

// A short script would spend most of its time making the tables that it is given, so a sandbox reuses them.

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/fakestash/fakestash/store/dense"
)

const (
	keptArguments = 32
	keptStatuses  = 8
)

// argumentList is KEYS or ARGV.
type argumentList struct {
	table lua.LTable
	empty lua.LTable // has the room that table starts each run with
	given int
}

func newArgumentList(ls *lua.LState) *argumentList {
	empty := *ls.CreateTable(keptArguments, 0)
	return &argumentList{table: empty, empty: empty}
}

// fill puts args in the table without copying them. That is safe because they do not change during
// the run, and the table is reset or dropped when it ends.
func (l *argumentList) fill(ls *lua.LState, args [][]byte) {
	l.given = len(args)
	if l.given > keptArguments {
		l.table = *ls.CreateTable(l.given, 0)
	}
	for _, arg := range args {
		l.table.Append(lua.LString(dense.View(arg)))
	}
}

// reset undoes whatever the script did to the table, and lets go of its items.
func (l *argumentList) reset() {
	// The table shares its array with l.empty. Appending overwrites the items in that array, which
	// would otherwise keep the arguments alive.
	used := min(max(l.given, l.table.Len()), keptArguments)
	l.table = l.empty
	for range used {
		l.table.Append(lua.LFalse)
	}
	l.table = l.empty
	l.given = 0
}

// statusTables holds tables for the reply OK, each of which is handed out once in a run.
type statusTables struct {
	tables []lua.LValue
	used   int
}

func (s *statusTables) next(ls *lua.LState) lua.LValue {
	if s.used == keptStatuses {
		return newTagged(ls, "ok", lua.LString("OK"))
	}
	if s.used == len(s.tables) {
		s.tables = append(s.tables, newTagged(ls, "ok", lua.LString("OK")))
	}
	s.used++
	return s.tables[s.used-1]
}

// reset keeps the tables, unless the script may have changed one.
func (s *statusTables) reset(changed bool) {
	if changed && s.used > 0 {
		s.tables = nil
	}
	s.used = 0
}
