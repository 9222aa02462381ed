package server_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
)

func TestFill(t *testing.T) {
	s := server.RunT(t, server.WithManualClock(clockStart))
	p := newPeer(t, s)
	for kind, steps := range map[string][2]string{
		"hash":   {"HLEN k", "HGET k f19999"},
		"List":   {"LLEN k", "LINDEX k -1"},
		"set":    {"SCARD k", "SSCAN k 0 MATCH 019999 COUNT 30000"},
		"zset":   {"ZCARD k", "ZRANGE k 19999 19999 BYSCORE"},
		"stream": {"XLEN k", "XREVRANGE k + - COUNT 1"},
	} {
		require.NoError(t, s.Fill("k", server.Shape{Type: kind, Count: 20_000, Size: 6}), "in place of the last one")
		assert.Equal(t, "20000", p.do(steps[0]))
		assert.Contains(t, p.do(steps[1]), "019999", kind)
	}

	require.NoError(t, s.Fill("k", server.Shape{Type: "string", Size: 1 << 20}))
	assert.Equal(t, "1048576", p.do("STRLEN k"))
	require.NoError(t, s.Fill("k", server.Shape{Type: "string", Count: 20_000, Size: 6}))
	assert.Equal(t, []string{"120000", "019998019999"}, []string{p.do("STRLEN k"), p.do("GETRANGE k -12 -1")})

	for want, shape := range map[string]server.Shape{
		"the count is 0": {}, "the count is 1000000000": {Count: 1e9}, `unknown type "map"`: {Type: "map", Count: 1},
		"the size is -1": {Count: 1, Size: -1}, "from 1 to 268": {Count: 1e6, Size: 1e6}, "too small": {Type: "set", Count: 11, Size: 1},
	} {
		assert.ErrorContains(t, s.Fill("k", shape), want)
	}
	assert.True(t, s.Exists("k"))
}

func BenchmarkFill(b *testing.B) {
	for _, kind := range []string{"hash", "list", "set", "zset", "stream"} {
		b.Run(kind, func(b *testing.B) {
			s := server.RunT(b)
			for b.Loop() {
				require.NoError(b, s.Fill("big", server.Shape{Type: kind, Count: 1_000_000}))
			}
		})
	}
}
