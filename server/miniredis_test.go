package server_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
)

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
		"SADD s b a", "XADD x 1-1 f v", "ZADD z 2 a 1.5 b", "ARMSET a 18446744073709551614 y 3 x",
		"VECTOR.CREATE v DIM 2 METRIC DOT", "VECTOR.ADD v b VALUES 2 0.6 0.8", "VECTOR.ADD v a VALUES 2 1 0")
	assert.Equal(t, `- a
   3: "x"
   18446744073709551614: "y"
- h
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
- v
   DIM 2 METRIC DOT
   a: [1 0]
   b: [0.6 0.8]
- x
   1-1
      "f": "v"
- z
   1.500000: "b"
   2.000000: "a"
`, s.Dump())
}
