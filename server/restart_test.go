package server_test

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

const loadLibrary = `FUNCTION LOAD "#!lua name=lib\nredis.register_function('one', function() return 1 end)"`

func TestRestartDropsConnectionsAndKeepsData(t *testing.T) {
	s := server.RunT(t, server.WithPlan(limits.Plan{Connections: 3}))
	addr := s.Addr()
	dial := func() *peer {
		conn, err := net.Dial("tcp", addr)
		require.NoError(t, err)
		return peerOn(t, conn)
	}
	socket := dial()
	subscriber := newPeer(t, s)
	blocked := newPeer(t, s)
	sha := socket.do("SET k v", loadLibrary, `SCRIPT LOAD "return 1"`)
	socket.do("MULTI", "SET k lost")
	subscriber.do("SUBSCRIBE news")
	require.Equal(t, "PONG", blocked.send("PING", "BLPOP q 0").next())

	s.Restart()
	p := newPeer(t, s)
	assert.Equal(t, "0", p.do("PUBLISH news hello"))
	assert.Equal(t, "1", p.do("RPUSH q job", "LLEN q"))
	assert.Equal(t, []string{"closed", "closed"}, []string{socket.next(), subscriber.next()})
	assert.NotContains(t, blocked.next(), "job")
	assert.Equal(t, "v", dial().do("GET k"))
	assert.Equal(t, "1", p.do("FCALL one 0"))
	assert.Contains(t, p.do("EVALSHA "+sha+" 0"), "NOSCRIPT")
}

func TestResetLeavesNothingForTheNextTest(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		p := newPeer(t, s)
		plan := s.Plan()
		sha := p.do(loadLibrary, "ACL SETUSER ann on", "CONFIG SET notify-keyspace-events KEA", "KEYS *", `SCRIPT LOAD "return 1"`)
		require.NotEmpty(t, s.Report().Findings)
		hold := heldHash(t, s)
		stalled := blockedPeer(t, s, `EVAL "return redis.call('HLEN','big')" 0`) // holds the global lock
		s.On("*", "*").Fail("ERR boom")
		s.SetPlan(limits.Free())
		s.FastForward(time.Hour)

		s.Reset()
		assert.Equal(t, "1", stalled.next())
		assert.Zero(t, s.Usage().Commands+s.Usage().Storage)
		assert.Equal(t, plan, s.Plan())
		assert.True(t, s.Now().Equal(time.Now()))
		for _, step := range [][2]string{
			{"DBSIZE", "0"}, {"FUNCTION LIST", "[]"}, {"SCRIPT EXISTS " + sha, "[0]"}, {"ACL USERS", "[default default_ro]"},
			{"CONFIG GET notify-keyspace-events", "[notify-keyspace-events ]"},
		} {
			assert.Equal(t, step[1], p.do(step[0]))
		}
		s.HSet("big", "f", "v")
		require.NoError(t, s.Evict("big"))
		assert.Equal(t, "1", p.do("HLEN big"))
		hold.Release()

		s.Reset()
		assert.Zero(t, s.Usage())
		s.AssertClean(t)
	})
}

func TestLimitsChangeWhileRunning(t *testing.T) {
	s := server.RunT(t, server.WithLatency(server.LatencyOff))
	p := newPeer(t, s)
	plan := s.Plan()
	require.NoError(t, s.Fill("big", server.Shape{Count: 100}))
	plan.RequestSize = 100
	s.SetPlan(plan)
	assert.Contains(t, p.do("HGETALL big"), "Limit: 100 bytes")
	s.SetPlan(limits.PayAsYouGo())
	assert.Contains(t, p.do("HGETALL big"), "f99")

	assert.ErrorContains(t, misuse(t, func(s *server.Server) { s.SetPlan(limits.Plan{Memory: -1}) }), "memory is negative")
	assert.ErrorContains(t, misuse(t, func(s *server.Server) { s.SetUsage(limits.Usage{Commands: -1}) }), "from 0")
}

// From https://github.com/robhunter/agentdeals/pull/1022.
func TestMonthlyQuotaSpent(t *testing.T) {
	s := server.RunT(t, server.WithPlan(limits.Free()))
	const spent = "ERR max requests limit exceeded. Limit: 500000, Usage: 500000"
	p := newPeer(t, s)
	s.SetUsage(limits.Usage{Commands: 499_999})
	assert.Equal(t, "OK", p.do("SET a 1"))
	assert.Contains(t, p.do("GET a"), spent)
	assert.Contains(t, ask(t, s, "GET /get/a", ""), `400 {"error":"`+spent)
	assert.Equal(t, "PONG", p.do("PING"))
	assert.Equal(t, "closed", newPeer(t, s).do("GET a", "GET a"), "partway through a pipeline")
	s.SetUsage(limits.Usage{})
	assert.Equal(t, "1", p.do("GET a"))

	s.SetUsage(limits.Usage{Bandwidth: s.Plan().Bandwidth})
	assert.Contains(t, p.do("GET a"), "reached current Fixed plan limits")
}

func TestBilling(t *testing.T) {
	s := server.RunT(t)
	billed := func(use func()) int64 {
		s.SetUsage(limits.Usage{})
		use()
		return s.Usage().Commands
	}
	for want, commands := range map[int64][]string{
		0: {"AUTH " + s.Token(), "HELLO 2", "SELECT 0", "COMMAND", "CONFIG GET *", "INFO", "PING", "RESET", "QUIT"},
		2: {"MGET a b c", "SET a 1"},
		3: {`EVAL "redis.call('GET','a') redis.call('GET','b')" 0`},
		4: {"MULTI", "GET a", "GET b", "EXEC"},
	} {
		assert.Equal(t, want, billed(func() { newPeer(t, s).do(commands...) }), commands)
	}
	const two = `[["GET","a"],["GET","b"]]`
	assert.EqualValues(t, 2, billed(func() { ask(t, s, "POST /pipeline", two) }))
	assert.EqualValues(t, 4, billed(func() { ask(t, s, "POST /multi-exec", two) }))
	assert.Zero(t, billed(func() { s.Exists("a") }))

	newPeer(t, s).do("GET a")
	assert.Equal(t, limits.Usage{Commands: 1, Bandwidth: int64(len("GETa$1\r\n1\r\n")), Storage: int64(len("a1"))}, s.Usage())
}

func TestResetReachesTheDataDirectory(t *testing.T) {
	dir := server.WithDataDir(t.TempDir())
	s := server.RunT(t, dir)
	newPeer(t, s).do("SET old v", loadLibrary, "ACL SETUSER ann on")
	s.FastForward(1000 * time.Hour)
	s.Reset()
	require.NoError(t, s.Fill("new", server.Shape{Count: 5000}))
	dump := s.Dump()
	require.NoError(t, s.Close())

	s = server.RunT(t, dir)
	p := newPeer(t, s)
	assert.Equal(t, []string{"[new]", "[]", "[default default_ro]"}, []string{p.do("KEYS *"), p.do("FUNCTION LIST"), p.do("ACL USERS")})
	assert.Equal(t, dump, s.Dump())
	assert.WithinDuration(t, time.Now(), s.Now(), time.Hour)
}

func TestAStalledWriteDoesNotOutliveAResetOrRestart(t *testing.T) {
	for _, cut := range []func(*server.Server){(*server.Server).Reset, (*server.Server).Restart} {
		inBubble(t, func(t *testing.T, s *server.Server) {
			hold := heldHash(t, s)
			writer := blockedPeer(t, s, "HSET big late v")
			cut(s)
			hold.Release()
			assert.Equal(t, "closed", writer.next())
			time.Sleep(time.Minute)
			assert.Equal(t, "0", newPeer(t, s).do("HEXISTS big late"))
		})
	}
}
