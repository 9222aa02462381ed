package match

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/conformance/internal/wire"
)

func TestAgree(t *testing.T) {
	for _, c := range []struct{ marks, want, allowed, refused string }{
		{"", `"1"`, `"1"`, `1`},
		{"", `nil`, `nil`, `nil-array`},
		{"", `[1 2]`, `[1 2]`, `[2 1]`},
		{"", `set[]`, `set[]`, `[]`},
		{"", `?`, `[1]`, `-ERR no`},
		{"", `[-5..5]`, `[-5]`, `[6]`},
		{"", `/\d+-0/`, `"12-0"`, `"12-01"`},
		{"", `-ERR max...`, `-ERR max size`, `"ERR max size"`},
		{"unordered", `[1 1 2]`, `[2 1 1]`, `[2 2 1]`},
		{"unordered", `[? 1]`, `[1 2]`, `[2 3]`},
		{"unordered", `[[1 2] [3]]`, `[[3] [1 2]]`, `[[3] [2 1]]`},
		{"pairs", `["a" 1 "b" 2]`, `["b" 2 "a" 1]`, `["a" 2 "b" 1]`},
		{"pairs", `{"a" 1 "b" 2}`, `{"b" 2 "a" 1}`, `{"a" 2 "b" 1}`},
		{"pairs", `[["a" 1] ["b" 2] ["c" 3]]`, `[["c" 3] ["a" 1] ["b" 2]]`, `[["a" 2] ["b" 1] ["c" 3]]`},
		{"near=5", `[10]`, `[15]`, `[16]`},
		{"near=5", `-1`, `-1`, `-2`},
		{"approx", `"0.3"`, `"0.30000000000000004"`, `"0.3001"`},
		{"approx", `,inf`, `,inf`, `,-inf`},
		{"shape", `["a" 1]`, `["b" 2]`, `["a"]`},
		{"kind", `["a"]`, `[]`, `nil`},
		{"kind", `-ERR one`, `-ERR one`, `-ERR two`},
	} {
		var rule Rule
		if c.marks != "" {
			require.NoError(t, rule.Set(c.marks))
		}
		assert.True(t, rule.Agree(parse(t, c.want), parse(t, c.allowed)), c)
		assert.False(t, rule.Agree(parse(t, c.want), parse(t, c.refused)), c)
	}
}

func parse(t *testing.T, text string) wire.Value {
	v, err := wire.Parse(text)
	require.NoError(t, err)
	return v
}
