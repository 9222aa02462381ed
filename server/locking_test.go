package server_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

// heldHash makes the hash "big" cold, and holds its reload.
func heldHash(t *testing.T, s *server.Server) *server.Hold {
	require.Equal(t, "1", newPeer(t, s).do("HSET big f v"))
	require.NoError(t, s.Evict("big"))
	return s.HoldLoad("big")
}

func TestOnlyUsersOfAColdKeyWait(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		hold := heldHash(t, s)
		reader := newPeer(t, s).send("PING", "HGET big f")
		require.Equal(t, "PONG", reader.next(), "earlier replies are not held back")
		require.NoError(t, hold.AwaitWaiters(t.Context(), 1))
		writer := newPeer(t, s).send("HSET big g w")
		require.NoError(t, hold.AwaitWaiters(t.Context(), 2))
		locks := s.Locks()
		require.Len(t, locks, 1)
		assert.Equal(t, server.Reload, locks[0].Kind)
		assert.Equal(t, []string{"HGET", "HSET"}, []string{locks[0].Waiters[0].Command, locks[0].Waiters[1].Command})

		other := newPeer(t, s)
		for command, want := range map[string]string{
			"EXISTS big": "1", "TYPE big": "hash", "TTL big": "-1", "SCAN 0 MATCH big": "[0 [big]]",
			"SET other 1": "OK", "SET {big}:sibling 1": "OK", `EVAL "return 7" 0`: "7",
		} {
			assert.Equal(t, want, other.do(command), command)
		}
		require.True(t, reader.waits() && writer.waits())
		hold.Release()
		assert.Equal(t, "v", reader.next())
		assert.Equal(t, "1", writer.next())
		assert.Empty(t, s.Locks())
	})
}

func TestGlobalLockingStopsEveryone(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		hold := heldHash(t, s)
		reader := newPeer(t, s).send("HLEN big")
		require.NoError(t, hold.AwaitWaiters(t.Context(), 1))
		other := newPeer(t, s).send("GET other")
		require.NoError(t, hold.AwaitWaiters(t.Context(), 2))
		require.True(t, other.waits())
		hold.Release()
		assert.Equal(t, "1", reader.next())
		assert.Equal(t, "nil", other.next())
	}, server.WithLocking(server.LockingGlobal))
}

func TestRemovingAKeyEndsItsReload(t *testing.T) {
	for command, want := range map[string]string{
		"DEL big": "0", "UNLINK big": "0", "FLUSHALL": "0", "PEXPIRE big 0": "0",
		"SET big text": "WRONGTYPE Operation against a key holding the wrong kind of value",
	} {
		inBubble(t, func(t *testing.T, s *server.Server) {
			hold := heldHash(t, s)
			reader := newPeer(t, s).send("HLEN big")
			require.NoError(t, hold.AwaitWaiters(t.Context(), 1))
			newPeer(t, s).do(command)
			assert.Equal(t, want, reader.next(), command)
		})
	}
}

func TestAKeyThatExpiresDuringItsReloadIsGone(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		heldHash(t, s)
		assert.Equal(t, "0", newPeer(t, s).do("EXPIRE big 5", "HLEN big"))
	})
}

// What a script locks shows in who waits while it reloads a key that it did not declare.
// The placeholder case is from https://github.com/upstash/ratelimit-js/pull/154.
func TestScriptLocks(t *testing.T) {
	const (
		body     = `return redis.call('HLEN','big')"`
		plain    = `EVAL "` + body
		flagged  = `EVAL "#!lua flags=allow-key-locking\n` + body
		noWrites = `EVAL "#!lua flags=allow-key-locking,no-writes\n` + body
		second   = `EVAL "#!lua flags=allow-key-locking\nreturn 1"`
	)
	for name, c := range map[string]struct{ stalled, wait, pass []string }{
		"declared":    {[]string{plain + " 1 big"}, []string{"HLEN big"}, []string{"GET c", plain[:6] + `return 1" 0`}},
		"undeclared":  {[]string{plain + " 0"}, []string{"GET c", "DBSIZE"}, nil},
		"placeholder": {[]string{flagged + ` 2 {big}a ""`}, []string{second + ` 2 b ""`, "GET {big}b"}, []string{second + " 1 d", "GET c"}},
		"no-writes":   {[]string{noWrites + " 1 {big}a"}, []string{"SET {big}a 1"}, []string{"GET {big}a"}},
		"in MULTI":    {[]string{"MULTI", flagged + " 1 {big}a", "EXEC"}, []string{"GET c"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, s *server.Server) {
				hold := heldHash(t, s)
				newPeer(t, s).send(c.stalled...)
				require.NoError(t, hold.AwaitWaiters(t.Context(), 1))
				for _, command := range c.pass {
					assert.False(t, newPeer(t, s).send(command).waits(), command)
				}
				var waiting []*peer
				for _, command := range c.wait {
					waiting = append(waiting, newPeer(t, s).send(command))
					assert.True(t, waiting[len(waiting)-1].waits(), command)
				}
				require.NoError(t, hold.AwaitWaiters(t.Context(), 1+len(waiting)))
				hold.Release()
				for _, p := range waiting {
					assert.NotContains(t, p.next(), "ERR")
				}
			})
		})
	}
}

func TestStrictKeyLocking(t *testing.T) {
	p := newPeer(t, server.RunT(t, server.WithStrictKeyLocking()))
	assert.Equal(t, "1", p.do(`EVAL "return redis.call('INCR','{a}n')" 1 a`))
	assert.Contains(t, p.do(`EVAL "return redis.call('INCR','b')" 1 a`), "Dynamic keys are not allowed")
	assert.Contains(t, p.do(`EVAL "return redis.call('FLUSHALL')" 0`), "FLUSHALL is not allowed")
}

func TestAKeyTooBigForMemoryStallsAgainAndAgain(t *testing.T) {
	plan := limits.Free()
	plan.Memory = 64 * limits.KiB
	inBubble(t, func(t *testing.T, s *server.Server) {
		require.NoError(t, s.Fill("big", server.Shape{Type: "list", Count: 10_000}))
		p := newPeer(t, s)
		timed := func() time.Duration {
			began := time.Now()
			require.Equal(t, "10000", p.do("LLEN big"))
			return time.Since(began)
		}
		for range 2 {
			assert.Zero(t, timed())
			time.Sleep(2 * time.Second)
			assert.Equal(t, 2400*time.Microsecond, timed())
		}
		s.FastForward(2 * time.Second)
		assert.Equal(t, 2400*time.Microsecond, timed())
	}, server.WithPlan(plan))
}

func TestAwaitWaitersNamesTheCause(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		err := s.HoldLoad("hot").AwaitWaiters(ctx, 1)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorContains(t, err, "evict it first")
		assert.ErrorIs(t, s.Evict("hot"), server.ErrNoKey)
	})
}
