package server_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

var backgroundEpoch = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// underScripts keeps the global lock busy with four clients until the test ends.
func underScripts(t *testing.T, s *server.Server) {
	pipeline := []byte(strings.Repeat("EVAL \"for i=1,20000 do end\" 0\r\n", 8))
	var clients sync.WaitGroup
	t.Cleanup(clients.Wait)
	for range 4 {
		conn, err := s.Dial(t.Context(), "", "")
		require.NoError(t, err)
		clients.Go(func() {
			defer conn.Close()
			for replies := make([]byte, 8*len("$-1\r\n")); t.Context().Err() == nil && err == nil; {
				_, _ = conn.Write(pipeline)
				_, err = io.ReadFull(conn, replies)
			}
		})
	}
}

func TestEvictionKeepsUpUnderScripts(t *testing.T) {
	plan := limits.PayAsYouGo()
	plan.Memory = 8 * limits.MiB
	s := server.RunT(t, server.WithPlan(plan))
	underScripts(t, s)
	value := make([]byte, limits.MiB/2)
	for i := range 80 {
		preset(t, s, "SET", i, value)
		require.Less(t, s.Footprint().Memory.Used, plan.Memory*3/2)
	}
}

func setVolatileKeys(t *testing.T, s *server.Server, n int) {
	args := []any{"MSETEX", n}
	for i := range n {
		args = append(args, fmt.Sprint("key", i), "v")
	}
	preset(t, s, append(args, "EX", 10)...)
}

func TestExpiryEventsComeUnderScripts(t *testing.T) {
	const keys = 20_000
	s := server.RunT(t, server.WithManualClock(backgroundEpoch))
	setVolatileKeys(t, s, keys)
	listener := newPeer(t, s)
	listener.do("CONFIG SET notify-keyspace-events Ex", "SUBSCRIBE __keyevent@0__:expired")
	underScripts(t, s)
	s.FastForward(time.Minute)
	for range keys {
		require.Contains(t, listener.next(), "message")
	}
}

func TestGoingBackRevivesNothingThatIsLocked(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		setVolatileKeys(t, s, 2000)
		preset(t, s, "HSET", "fields", "brief", 1, "lasting", 2)
		preset(t, s, "HEXPIRE", "fields", 10, "FIELDS", 1, "brief")
		preset(t, s, "SET", "big", 1)
		require.NoError(t, s.Evict("fields"))
		require.NoError(t, s.Evict("big"))
		hold := s.HoldLoad("big")
		script := newPeer(t, s).send(`EVAL "return redis.call('GET','big')" 0`)
		require.True(t, script.waits(), "it holds the global lock")

		s.FastForward(time.Minute)
		s.SetTime(backgroundEpoch)
		hold.Release()
		assert.Equal(t, []string{"big", "fields"}, s.Keys())
		assert.Equal(t, "[lasting 2]", newPeer(t, s).do("HGETALL fields"))
		assert.Equal(t, "[2 1]", newPeer(t, s).do("HSETEX fields EX 5 FIELDS 1 brief 1", "HVALS fields"), "a new deadline counts anew")
	}, server.WithManualClock(backgroundEpoch))
}

func TestAStalledTagDelaysOnlyItsOwnExpiry(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		listener, client := newPeer(t, s), newPeer(t, s)
		listener.do("CONFIG SET notify-keyspace-events Ex", "SUBSCRIBE __keyevent@0__:expired")
		client.do("SET {u}big 1", "SET {u}t 1 EX 1", "SET {u}t2 1 EX 2", "SET other 1 EX 3")
		require.NoError(t, s.Evict("{u}big"))
		hold := s.HoldLoad("{u}big")
		client.send(`EVAL "#!lua flags=allow-key-locking\nreturn redis.call('GET','{u}big')" 1 {u}`)
		time.Sleep(time.Minute)
		assert.Equal(t, "[message __keyevent@0__:expired other]", listener.next())
		assert.True(t, listener.waits())
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.ErrorContains(t, hold.AwaitWaiters(ctx, 2), "1 of 2 commands", "the reaper is no command")

		hold.Release()
		assert.ElementsMatch(t, []string{"[message __keyevent@0__:expired {u}t]", "[message __keyevent@0__:expired {u}t2]"},
			[]string{listener.next(), listener.next()})
	})
}

func TestBackgroundWorkTakesNoClientID(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		assert.Equal(t, "1", newPeer(t, s).do("SET k v EX 1", "SET cold v", "CLIENT ID"))
		time.Sleep(time.Minute)
		s.FastForward(time.Hour)
		require.NoError(t, s.Evict("cold"))
		synctest.Wait()
		assert.Equal(t, "2", newPeer(t, s).do("CLIENT ID"))
	})
}

func TestWritesInsideOtherCommandsMeetTheDataLimit(t *testing.T) {
	plan := limits.Free()
	plan.DataSize, plan.RequestSize = 1000, 2000
	queued := []string{"MULTI"}
	for i := range 40 {
		queued = append(queued, fmt.Sprintf("SETRANGE k%d 100000 x", i))
	}
	for name, commands := range map[string][]string{
		"script":      {`EVAL "for i=1,40 do redis.call('setrange','k'..i,1e5,'x') end" 0`},
		"key-locking": {`EVAL "#!lua flags=allow-key-locking\nfor i=1,40 do redis.call('setrange','{k}'..i,1e5,'x') end" 1 k`},
		"transaction": append(queued, "EXEC"),
	} {
		t.Run(name, func(t *testing.T) {
			s := server.RunT(t, server.WithPlan(plan))
			assert.Contains(t, newPeer(t, s).do(commands...), "DB capacity quota exceeded")
			assert.Less(t, s.Usage().Storage, int64(200_000))

			s = server.RunT(t, server.WithPlan(plan), server.WithEviction())
			assert.NotContains(t, newPeer(t, s).do(commands...), "exceeded")
			assert.Less(t, s.Usage().Storage, int64(200_000))
		})
	}
}

func TestATransactionThatCrossesTheDataLimitLandsWhole(t *testing.T) {
	plan := limits.Free()
	plan.DataSize = 10
	s := server.RunT(t, server.WithPlan(plan))
	assert.Equal(t, "[OK OK]", newPeer(t, s).do("MULTI", "SET a 0123456789", "SET b 0123456789", "EXEC"))
}

// BenchmarkSpill writes through a small memory, beside few cold keys and beside many. The two should cost the same.
func BenchmarkSpill(b *testing.B) {
	for _, cold := range []int{10_000, 600_000} {
		b.Run(fmt.Sprint(cold), func(b *testing.B) {
			plan := limits.PayAsYouGo()
			plan.Memory = limits.MiB
			s := server.RunT(b, server.WithPlan(plan))
			_, err := s.Do("EVAL", "for i=1,ARGV[1] do redis.call('SET','cold:'..i,'value') end", 0, cold)
			require.NoError(b, err)
			value := make([]byte, 4096)
			for i := 0; b.Loop(); i++ {
				_, _ = s.Do("SET", i%2000, value)
			}
		})
	}
}
