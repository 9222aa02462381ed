package server_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

func TestBiggestKeysAreInOrder(t *testing.T) {
	s := server.RunT(t, server.WithManualClock(time.Unix(1e9, 0)))
	p := newPeer(t, s)
	for _, size := range rand.New(rand.NewPCG(1, 2)).Perm(500) {
		p.do(fmt.Sprintf(`SET k%d "%s"`, size, strings.Repeat("v", size)))
	}
	p.do("EXPIRE k498 1")
	s.FastForward(time.Second)

	var names []string
	for _, key := range s.BiggestKeys(3) {
		names = append(names, key.Key)
	}
	assert.Equal(t, []string{"k499", "k497", "k496"}, names)
	assert.Len(t, s.BiggestKeys(math.MaxInt), 499)
	assert.Empty(t, s.BiggestKeys(-1))
}

func TestInspectingNeitherWaitsNorReloads(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		hold := heldHash(t, s)
		script := newPeer(t, s).send(`EVAL "return redis.call('HLEN', 'big')" 0`)
		require.NoError(t, hold.AwaitWaiters(t.Context(), 1))

		assert.Equal(t, []server.KeyInfo{{
			Key: "big", Type: "hash", Elements: 1, Cold: true,
			Size:     server.Gauge{Used: 2, Limit: 100 * limits.MiB},
			FullRead: server.Gauge{Used: int64(len("*2\r\n$1\r\nf\r\n$1\r\nv\r\n")), Limit: 10 * limits.MiB},
			Memory:   server.Gauge{Used: 312, Limit: 64 * limits.MiB},
		}}, s.BiggestKeys(5))
		assert.Equal(t, server.Footprint{
			Keys: 1, ColdKeys: 1,
			Memory: server.Gauge{Limit: 64 * limits.MiB}, Data: server.Gauge{Used: 5, Limit: 256 * limits.MiB},
		}, s.Footprint())
		assert.True(t, script.waits())
	}, server.WithPlan(limits.Free()))
}

func TestFindKeysPagesThroughEveryMatchOnce(t *testing.T) {
	s := server.RunT(t)
	var want []string
	for i := range 300 {
		preset(t, s, "MSET", fmt.Sprintf("user:%03d", i), strings.Repeat("v", 10-i/50), fmt.Sprint("other:", i), "v")
		want = append(want, fmt.Sprintf("user:%03d", i))
	}
	for _, rank := range []func(server.KeyInfo) float64{nil, func(k server.KeyInfo) float64 { return float64(k.Size.Used) }} {
		var got []string
		for q := (server.KeyQuery{Match: "user:*", Rank: rank, Count: 7}); ; {
			page, matches, err := s.FindKeys(q)
			require.NoError(t, err)
			require.Equal(t, 300, matches)
			if len(page) == 0 {
				break
			}
			for _, key := range page {
				got = append(got, key.Key)
			}
			q.After = &page[len(page)-1]
		}
		assert.Equal(t, want, got)
	}
}

// table reads a whole value in pages of so many rows.
func table(t *testing.T, s *server.Server, key string, rows int) (lines []string) {
	for q := (server.ValueQuery{Rows: rows, Reload: true}); ; {
		page, err := s.Inspect(key, q)
		require.NoError(t, err)
		for _, row := range page.Rows {
			require.Len(t, row.Cells, len(page.Columns))
			lines = append(lines, strings.Join(row.Cells, "|"))
		}
		if page.Next == "" {
			return lines
		}
		q.From = page.Next
	}
}

func TestInspectShowsEveryType(t *testing.T) {
	s := server.RunT(t, server.WithManualClock(time.Unix(1e9, 0)), server.WithLatency(server.LatencyOff))
	p := newPeer(t, s)
	for _, c := range []struct{ commands, want []string }{
		{[]string{`SET k "a\xff"`}, []string{"a\xff"}},
		{[]string{"RPUSH k a b c"}, []string{"0|a", "1|b", "2|c"}},
		{[]string{"SADD k a b c"}, []string{"a", "b", "c"}},
		{[]string{"ZADD k 2.5 a -inf b 7 c"}, []string{"0|b|-inf", "1|a|2.5", "2|c|7"}},
		{[]string{"HSET k a 1 b 2 c 3", "HEXPIRE k 90 FIELDS 1 b"}, []string{"a|1|", "b|2|1m30s", "c|3|"}},
		{[]string{"XADD k 1-1 a 1 b 2 c 3", "XADD k 2-0 a 4 b 5"}, []string{"1-1|a|1", "1-1|b|2", "1-1|c|3", "2-0|a|4", "2-0|b|5"}},
		{[]string{"XGROUP CREATE k g 0 MKSTREAM"}, nil},
		{[]string{"ARSET k 3 a b", "ARSET k 18446744073709551614 c"}, []string{"3|a", "4|b", "18446744073709551614|c"}},
		{
			[]string{"VECTOR.CREATE k DIM 2 METRIC EUCLIDEAN", "VECTOR.ADD k a VALUES 2 0.1 -2", "VECTOR.ADD k b VALUES 2 3 4"},
			[]string{"a|0.1, -2", "b|3, 4"},
		},
		{[]string{"SEARCH.CREATE k ON HASH PREFIX 1 doc: SCHEMA title TEXT NOSTEM year U64"}, []string{"title|TEXT|NOSTEM", "year|U64|"}},
		{[]string{"JSON.SET k $ true"}, []string{"$|boolean|true"}},
		{
			[]string{`JSON.SET k $ '{"a":[1,[null,{}],"x"],"b c":{"d":1.5,"e":[]}}'`},
			[]string{"$.a[0]|integer|1", "$.a[1][0]|null|null", "$.a[1][1]|object|{}", "$.a[2]|string|x", `$["b c"].d|number|1.5`, `$["b c"].e|array|[]`},
		},
	} {
		p.do("DEL k")
		p.do(c.commands...)
		for rows := range 3 {
			assert.Equal(t, c.want, table(t, s, "k", rows), c.commands[0])
			require.NoError(t, s.Evict("k"))
		}
	}
}

func TestInspectReadsALongCellInParts(t *testing.T) {
	s := server.RunT(t)
	value := strings.Repeat("a€\xff😀", 1000)
	preset(t, s, "HSET", "k", "first", "v", "long", value)
	page, err := s.Inspect("k", server.ValueQuery{})
	require.NoError(t, err)
	assert.Equal(t, []int{4, len(value), 0}, page.Rows[1].Sizes)

	var parts []string
	for q := (server.ValueQuery{From: page.Rows[1].At, Rows: 1, Width: 100}); q.Offset < len(value); {
		page, err := s.Inspect("k", q)
		require.NoError(t, err)
		part := page.Rows[0].Cells[1]
		require.LessOrEqual(t, len(part), 100)
		require.Contains(t, []string{"a", "€", "\xff", "😀"}, strings.Split(part, "")[0], "it starts with a whole character")
		parts = append(parts, part)
		q.Offset += len(part)
	}
	assert.Equal(t, value, strings.Join(parts, ""))
}

func TestLookingLeavesNoTrace(t *testing.T) {
	plan := limits.Free()
	plan.Memory = 100 * limits.KiB
	inBubble(t, func(t *testing.T, s *server.Server) {
		value := strings.Repeat("v", 40*limits.KiB)
		preset(t, s, "SET", "old", value, "EX", 60)
		time.Sleep(time.Second)
		preset(t, s, "SET", "new", value)
		time.Sleep(time.Second)
		monitor := newPeer(t, s)
		monitor.do("MONITOR")
		recording := s.Record()
		usage := s.Usage()
		look := func(key string, reload bool) server.ValuePage {
			page, err := s.Inspect(key, server.ValueQuery{Reload: reload})
			require.NoError(t, err)
			return page
		}
		assert.Equal(t, 58*time.Second, look("old", false).TTL)
		preset(t, s, "SET", "newest", value)
		synctest.Wait()
		assert.True(t, look("old", false).Cold, "the look was no use, so it is the first to leave memory")
		assert.Empty(t, look("old", false).Rows)
		assert.Len(t, look("old", true).Rows, 1)
		_, err := s.Inspect("none", server.ValueQuery{})
		require.ErrorIs(t, err, server.ErrNoKey)

		assert.Empty(t, s.Report().Findings)
		assert.Equal(t, usage.Commands, s.Usage().Commands)
		assert.Equal(t, usage.Bandwidth, s.Usage().Bandwidth)
		assert.Equal(t, []server.Span{{State: server.Running, Command: "SET", Key: "newest", Commands: 1}},
			recording.Timeline().Lanes[0].Spans)
		newPeer(t, s).do("GET marker")
		assert.Contains(t, monitor.next(), "marker")
	}, server.WithPlan(plan))
}

func TestInspectJoinsNoStall(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		preset(t, s, "SET", "small", "v")
		hold := heldHash(t, s)
		newPeer(t, s).send(`EVAL "return redis.call('HLEN', 'big')" 0`)
		require.NoError(t, hold.AwaitWaiters(t.Context(), 1))
		page, err := s.Inspect("small", server.ValueQuery{})
		require.NoError(t, err)
		assert.True(t, page.Busy)
		assert.Equal(t, "string", page.Type)
	})
}
