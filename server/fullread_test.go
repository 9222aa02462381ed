package server_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

// The real size of a reply comes from its refusal under a low limit.
func TestFullReadIsNearTheRealReply(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	text := func(most int) string { return strings.Repeat("x", rng.IntN(most)) }
	type words = []any
	values := map[string]struct {
		n         int
		add, read string // with KEY for the key
		element   func(i int) words
	}{
		"string":       {1, "SET KEY", "GET KEY", func(int) words { return words{strings.Repeat("x", 500)} }},
		"json":         {1, "JSON.SET KEY $", "JSON.GET KEY", func(int) words { return words{"[" + strings.Repeat(`{"é\t": ["\n\u0001", [], 1.50]}, `, 999) + "1]"} }},
		"list":         {5000, "RPUSH KEY", "LRANGE KEY 0 -1", func(i int) words { return words{text(1 + i%2*20)} }},
		"short-list":   {12, "RPUSH KEY", "LRANGE KEY 0 -1", func(int) words { return words{""} }},
		"set":          {3000, "SADD KEY", "SMEMBERS KEY", func(i int) words { return words{strconv.Itoa(i) + text(12)} }},
		"hash":         {3000, "HSET KEY", "HGETALL KEY", func(i int) words { return words{i, "0123456789"} }},
		"small-scores": {3000, "ZADD KEY", "ZRANGE KEY 0 -1 WITHSCORES", func(i int) words { return words{i % 10, i} }},
		"mixed-scores": {5000, "ZADD KEY", "ZRANGE KEY 0 -1 WITHSCORES", func(i int) words { return words{words{rng.Float64(), 1, 1.7e12, 1e300}[i%4], i} }},
		"stream":       {2000, "XADD KEY *", "XRANGE KEY - + COUNT 99999", func(int) words { return words{"f", "v"} }},
		"changing-stream": {6000, "XADD KEY *", "XRANGE KEY - + COUNT 99999", func(i int) words {
			if i < 3000 {
				return words{"body", text(600)}
			}
			return words{"a", 1, "b", 2, "c", 3, "d", 4, "e", i}
		}},
		"array": {3000, "ARSET KEY", "ARSCAN KEY 0 9999999999", func(i int) words { return words{i * i, text(20)} }},
	}
	plan := limits.PayAsYouGo()
	plan.RequestSize = 60
	options := []server.Option{server.WithPlan(plan), server.WithLatency(server.LatencyOff), server.WithDataDir(t.TempDir())}
	s := server.RunT(t, options...)
	actual := map[string]int64{}
	client := newPeer(t, s)
	for key, v := range values {
		for i := range v.n {
			var command words
			for word := range strings.FieldsSeq(strings.Replace(v.add, "KEY", key, 1)) {
				command = append(command, word)
			}
			preset(t, s, append(command, v.element(i)...)...)
		}
		_, figure, _ := strings.Cut(client.do(strings.Replace(v.read, "KEY", key, 1)), "Actual: ")
		var size int64
		_, err := fmt.Sscan(figure, &size)
		require.NoError(t, err, key)
		actual[key] = size
	}
	preset(t, s, "XGROUP", "CREATE", "stream", "pending-entries-are-not-read", 0)
	preset(t, s, "XREADGROUP", "GROUP", "pending-entries-are-not-read", "ann", "STREAMS", "stream", ">")

	check := func(when string) {
		cold := s.Footprint().ColdKeys
		keys := s.BiggestKeys(99)
		require.Len(t, keys, len(values))
		for _, key := range keys {
			assert.InEpsilon(t, actual[key.Key], key.FullRead.Used, 0.03, "%s, %s", key.Key, when)
		}
		assert.Equal(t, cold, s.Footprint().ColdKeys, when)
	}
	require.NoError(t, s.Close())
	s = server.RunT(t, options...)
	require.Positive(t, s.Footprint().ColdKeys)
	check("from a checkpoint")
	for _, state := range []string{"in memory", "cold"} {
		for key := range values {
			preset(t, s, "COPY", key, "unmeasured")
			preset(t, s, "DEL", key)
			preset(t, s, "RENAME", "unmeasured", key)
			if state == "cold" {
				require.NoError(t, s.Evict(key))
			}
		}
		check(state)
	}
}
