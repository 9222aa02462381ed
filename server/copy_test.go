package server_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
)

// A big string or list shares memory with its copy, until one of them changes.
func TestAWriteNeverReachesACopy(t *testing.T) {
	s := server.RunT(t)
	do := func(args ...any) any {
		reply, err := s.Do(args...)
		require.NoError(t, err, args)
		return reply
	}
	many := make([]any, 5000)
	for i := range many {
		many[i] = i
	}
	on := func(key string, command []any) []any { return append([]any{command[0], key}, command[1:]...) }
	text := []any{"SETRANGE", 9000, "x"}
	list := append([]any{"RPUSH"}, many...)
	sketch := append([]any{"PFADD"}, many...)
	for _, c := range [][2][]any{
		{text, {"SETRANGE", 0, "y"}}, {text, {"SETRANGE", 9000, "yy"}}, {text, {"APPEND", "y"}}, {text, {"SETBIT", 0, 1}},
		{text, {"BITFIELD", "INCRBY", "u8", 0, 1}}, {text, {"SET", fmt.Sprintf("%8000d", 1)}},
		{sketch, {"PFADD", "a", "b", "c", "d", "e"}},
		{list, {"LSET", 3000, "y"}}, {list, {"LPOP"}}, {list, {"RPUSH", "y"}}, {list, {"LINSERT", "AFTER", 2500, "y"}},
		{list, {"LREM", 0, 2500}}, {list, {"LTRIM", 2040, 2060}},
	} {
		for changed, other := range map[string]string{"original": "copy", "copy": "original"} {
			do("FLUSHALL")
			do(on("first", c[0])...)
			do("COPY", "first", "copy")
			do("RENAME", "first", "original")
			before := do("DUMP", other)
			do(on(changed, c[1])...)
			require.True(t, before == do("DUMP", other), "%.20v on the %s", c[1][0], changed)
		}
	}
}
