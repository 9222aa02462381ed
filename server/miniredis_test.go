package server_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
)

// errorLog is a [server.T] that keeps what it is told.
type errorLog []string

func (*errorLog) Helper() {}

func (l *errorLog) Errorf(format string, args ...any) { *l = append(*l, fmt.Sprintf(format, args...)) }

func TestMiniredisHelpers(t *testing.T) {
	s := server.RunT(t, server.WithManualClock(clockStart))
	assert.Equal(t, []string{}, s.Keys())
	require.NoError(t, s.Set("s", ""))
	s.HSet("h", "a", "1", "b", "2")
	assert.Equal(t, []string{"h", "s"}, s.Keys())
	assert.Equal(t, []string{"2", "", "", ""}, []string{s.HGet("h", "b"), s.HGet("h", "c"), s.HGet("s", "a"), s.HGet("none", "a")})
	assert.Equal(t, server.ErrWrongType, s.Set("h", "v"))
	for key, want := range map[string]error{"s": nil, "h": server.ErrWrongType, "none": server.ErrKeyNotFound} {
		_, err := s.Get(key)
		assert.Equal(t, want, err)
	}

	var log errorLog
	s.CheckGet(&log, "s", "")
	s.CheckGet(&log, "s", "v")
	s.CheckGet(&log, "none", "")
	assert.Equal(t, errorLog{`GET "s": got "", want "v"`, `GET "none": no such key`}, log)

	s.SetTTL("s", time.Minute)
	s.FastForward(time.Second)
	assert.Equal(t, []time.Duration{59 * time.Second, 0, 0}, []time.Duration{s.TTL("s"), s.TTL("h"), s.TTL("none")})
	s.SetTTL("s", time.Nanosecond)
	assert.Equal(t, time.Millisecond, s.TTL("s"))
	newPeer(t, s).do("EXPIRE s 100000000000")
	assert.Greater(t, s.TTL("s"), 290*365*24*time.Hour)

	assert.Equal(t, []bool{true, true, false, false}, []bool{s.Exists("s"), s.Del("s"), s.Del("s"), s.Exists("s")})
	s.FlushAll()
	assert.Empty(t, s.Keys())

	assert.ErrorContains(t, misuse(t, func(s *server.Server) { s.HSet("h", "odd") }), `["HSET" "h"]: ERR wrong number`)
	assert.ErrorIs(t, misuse(t, func(s *server.Server) { s.SetTTL("none", time.Second) }), server.ErrKeyNotFound)
}

func TestDump(t *testing.T) {
	s := server.RunT(t)
	newPeer(t, s).do("HSET h b 2 a 1", `JSON.SET j $ "[1]"`, "RPUSH l b a", `SET "k\x1b" `+strings.Repeat("x", 100),
		"SADD s b a", "XADD x 1-1 f v", "ZADD z 2 a 1.5 b")
	assert.Equal(t, `- h
   a: "1"
   b: "2"
- j
   "[1]"
- k\x1b
   "`+strings.Repeat("x", 52)+`"...(100)
- l
   "b"
   "a"
- s
   "a"
   "b"
- x
   1-1
      "f": "v"
- z
   1.500000: "b"
   2.000000: "a"
`, s.Dump())
}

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

	for want, shape := range map[string]server.Shape{
		"the count is 0": {}, "the count is 1000000000": {Count: 1e9}, `unknown type "map"`: {Type: "map", Count: 1},
		"the size is -1": {Count: 1, Size: -1}, "from 1 to 268": {Count: 1e6, Size: 1e6}, "too small": {Type: "set", Count: 11, Size: 1},
	} {
		assert.ErrorContains(t, s.Fill("k", shape), want)
	}
	assert.True(t, s.Exists("k"))
}

// The figures are those of https://upstash.com/kb/redis-big-keys.
func TestFillHasTheArticlesShape(t *testing.T) {
	s := server.RunT(t)
	require.NoError(t, s.Fill("hash", server.Shape{Count: 205_000}))
	require.NoError(t, s.Fill("list", server.Shape{Type: "list", Count: 300_000}))
	assert.Contains(t, newPeer(t, s).do("HGETALL hash"), "Actual: 10548899 bytes")
	assert.Contains(t, newPeer(t, s).do("LRANGE list 0 -1"), "Actual: 141000")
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
