package load

import (
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/conformance/internal/fake"
	"github.com/fakestash/fakestash/conformance/internal/wire"
	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

// In a bubble, time passes only if Close sits out a delay, and a wait with no end is reported as a deadlock.
func TestCloseWaitsForNothing(t *testing.T) {
	send := func(t *testing.T, s fake.Server, args ...string) {
		require.NoError(t, connect(t, s, false).Send(args...))
		synctest.Wait()
	}
	coldHash := func(t *testing.T, s fake.Server) {
		args := []string{"HSET", "h"}
		for i := range 20_000 {
			args = append(args, strconv.Itoa(i), "v")
		}
		call(t, connect(t, s, false), args...)
		require.NoError(t, s.Evict("h"))
	}
	for name, busy := range map[string]func(*testing.T, fake.Server){
		"a stall": func(t *testing.T, s fake.Server) {
			coldHash(t, s)
			send(t, s, "HLEN", "h")
			require.NotEmpty(t, s.Locks())
		},
		"a hold under the global lock, with a queue behind it": func(t *testing.T, s fake.Server) {
			coldHash(t, s)
			hold := s.HoldLoad("h")
			send(t, s, "EVAL", "return redis.call('HLEN', 'h')", "0")
			send(t, s, "GET", "k")
			go func() { _, _ = s.Do("FLUSHALL") }()
			require.NoError(t, hold.AwaitWaiters(t.Context(), 3))
			time.Sleep(time.Hour)
		},
		"blocked commands": func(t *testing.T, s fake.Server) {
			send(t, s, "BLPOP", "l", "0")
			send(t, s, "XREAD", "BLOCK", "60000", "STREAMS", "x", "$")
			go func() {
				_, err := s.Do("BZPOPMIN", "z", 0)
				assert.ErrorContains(t, err, "closed")
			}()
		},
		"a client that does not read": func(t *testing.T, s fake.Server) {
			c := connect(t, s, false)
			call(t, c, "SET", "k", strings.Repeat("x", 1<<20))
			require.NoError(t, c.Send("MGET", "k", "k", "k"))
			require.NoError(t, c.Send("QUIT"))
		},
		"half a command": func(t *testing.T, s fake.Server) {
			conn, err := s.Dial(t.Context(), "", "")
			require.NoError(t, err)
			_, err = conn.Write(wire.AppendCommand(nil, "GET", "k")[:10])
			require.NoError(t, err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := start(t, server.WithPlan(limits.Free()))
				busy(t, s)
				synctest.Wait()
				began := time.Now()
				require.NoError(t, s.Close())
				assert.Zero(t, time.Since(began))
			})
		})
	}
}

func TestCloseStopsEndlessScriptsWithTheLimitOff(t *testing.T) {
	plan := limits.PayAsYouGo()
	plan.ScriptTime = 0
	for _, script := range []string{
		"while true do end",
		"while true do pcall(function() while true do redis.call('INCR', 'n') end end) end",
		"coroutine.wrap(function() while true do end end)()",
		"return string.find(string.rep('a', 200), string.rep('a*', 40) .. 'b')",
	} {
		s := start(t, server.WithPlan(plan))
		c := connect(t, s, true)
		require.NoError(t, c.Send("EVAL", script, "0"))
		for !slices.ContainsFunc(s.Locks(), func(l server.Lock) bool { return len(l.Holders) > 0 }) {
			runtime.Gosched()
		}
		require.NoError(t, s.Close(), script)
		assert.Empty(t, s.Locks(), script)
	}
}
