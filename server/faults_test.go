package server_test

import (
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
)

// From https://github.com/alicebob/miniredis/issues/333.
func TestFailOneCommand(t *testing.T) {
	s := server.RunT(t)
	p := newPeer(t, s)
	fault := s.On("GET", "cart").Once().Fail("ERR boom")
	_, err := s.Do("GET", "cart")
	require.NoError(t, err, "Do meets no fault")
	assert.Equal(t, []string{"nil", "ERR boom", "nil"}, []string{p.do("GET other"), p.do("GET cart"), p.do("GET cart")})
	assert.Equal(t, 1, fault.Hits())
	assert.EqualValues(t, 2, s.Usage().Commands, "a failed command is not billed")

	s.On("GET", "cart").Once().Fail("ERR boom")
	assert.Equal(t, `200 {"result":null}`, ask(t, s, "GET /get/other", ""))
	assert.Equal(t, `400 {"error":"ERR boom"}`, ask(t, s, "GET /get/cart", ""))
	assert.Equal(t, `200 {"result":null}`, ask(t, s, "GET /get/cart", ""))
}

func TestWhatAFaultMeets(t *testing.T) {
	s := server.RunT(t)
	p := newPeer(t, s)
	for _, c := range []struct {
		command, key string
		met, passed  []string
	}{
		{" get ", "cart:*", []string{"GET cart:1", "get cart:"}, []string{"GET cart", "GET CART:1", "STRLEN cart:1"}},
		{"MSET", "b", []string{"MSET a 1 b 2"}, []string{"MSET a b"}},
		{"*", "k?", []string{"GET k1", "DEL a k2", `EVAL "return 1" 1 k3`}, []string{"PING", "ECHO k1", `EVAL "redis.call('GET','k1')" 0`}},
		{"*", "*", []string{"PING", "GET k"}, nil},
		{"PING", "", []string{"PING"}, []string{"GET k"}},
		{"xgroup", "x", []string{"XGROUP CREATE x g $", "XGROUP DESTROY x g"}, []string{"XGROUP DESTROY y g"}},
		{"script  load", "*", []string{"SCRIPT LOAD return"}, []string{"SCRIPT FLUSH"}},
		{"client|id", "*", []string{"CLIENT ID"}, []string{"CLIENT GETNAME"}},
	} {
		fault := s.On(c.command, c.key).Fail("ERR boom\r\n+OK")
		for _, command := range c.met {
			assert.Regexp(t, `^ERR boom +\+OK$`, p.do(command), command)
		}
		for _, command := range c.passed {
			assert.NotContains(t, p.do(command), "boom", command)
		}
		fault.Remove()
		fault.Remove()
		assert.NotContains(t, p.do(c.met[0]), "boom")
		assert.Equal(t, len(c.met), fault.Hits())
	}
}

func TestABadFaultIsReported(t *testing.T) {
	for want, add := range map[string]func(*server.Server) *server.Fault{
		`unknown command "GTE"`:      func(s *server.Server) *server.Fault { return s.On("GTE", "*").DropAfter() },
		`unknown command "GET cart"`: func(s *server.Server) *server.Fault { return s.On("GET cart", "*").DropAfter() },
		`unknown command ""`:         func(s *server.Server) *server.Fault { return s.On("", "*").DropAfter() },
		`"PUBLISH" has no key`:       func(s *server.Server) *server.Fault { return s.On("PUBLISH", "news").DropAfter() },
		"times is 0":                 func(s *server.Server) *server.Fault { return s.On("GET", "*").Times(0).DropBefore() },
		"the error is empty":         func(s *server.Server) *server.Fault { return s.On("GET", "*").Fail(" ") },
		"the delay is -1s":           func(s *server.Server) *server.Fault { return s.On("GET", "*").Delay(-time.Second) },
		"the HTTP status is 200":     func(s *server.Server) *server.Fault { return s.On("GET", "*").HTTPStatus(200) },
	} {
		assert.ErrorContains(t, misuse(t, func(s *server.Server) {
			fault := add(s)
			assert.Equal(t, "nil", newPeer(t, s).do("GET k"))
			assert.Zero(t, fault.Hits())
			fault.Remove()
		}), want)
	}
}

func TestFaultCountsAreExactUnderConcurrency(t *testing.T) {
	s := server.RunT(t)
	first, second := s.On("INCR", "n").Times(333).Fail("ERR first"), s.On("*", "*").Times(222).Fail("ERR second")
	var firsts atomic.Int64
	var clients sync.WaitGroup
	for range 8 {
		p := newPeer(t, s)
		clients.Go(func() {
			for range 100 {
				if p.do("INCR n") == "ERR first" {
					firsts.Add(1)
				}
			}
		})
	}
	clients.Wait()
	assert.Equal(t, []int{333, 333, 222}, []int{int(firsts.Load()), first.Hits(), second.Hits()})
	s.CheckGet(t, "n", "245")
}

func TestDrops(t *testing.T) {
	s := server.RunT(t)
	for want, drop := range map[string]func(server.Trigger) *server.Fault{
		"": server.Trigger.DropBefore, "2": server.Trigger.DropAfter,
	} {
		s.FlushAll()
		drop(s.On("HINCRBY", "h").Times(2))
		p := newPeer(t, s).send("PING", "HINCRBY h n 1", "SET next 1")
		assert.Equal(t, []string{"PONG", "closed"}, []string{p.next(), p.next()})
		assert.Equal(t, "closed", ask(t, s, "POST /pipeline", `[["HINCRBY","h","n",1],["SET","next",1]]`))
		assert.Equal(t, want, s.HGet("h", "n"))
		assert.False(t, s.Exists("next"))
	}
}

func TestFaultsInATransaction(t *testing.T) {
	s := server.RunT(t)
	transaction := func() []string {
		s.FlushAll()
		p := newPeer(t, s).send("MULTI", "SET a 1", "SET b 2", "EXEC")
		return append([]string{p.next(), p.next(), p.next(), p.next()}[2:], s.Keys()...)
	}
	s.On("SET", "b").Once().Fail("ERR boom")
	assert.Equal(t, []string{"ERR boom", "EXECABORT Transaction discarded because of previous errors."}, transaction())
	s.On("SET", "a").Once().DropAfter()
	assert.Equal(t, []string{"QUEUED", "closed", "a", "b"}, transaction())
	s.On("SET", "b").Once().DropBefore()
	assert.Equal(t, []string{"closed", "closed"}, transaction())
	s.On("EXEC", "b").Once().Fail("ERR boom")
	assert.Equal(t, []string{"QUEUED", "ERR boom"}, transaction())
	s.On("EXEC", "c").Once().Fail("ERR boom")
	assert.Equal(t, []string{"QUEUED", "[OK OK]", "a", "b"}, transaction())
}

func TestHTTPStatusMeetsOnlyREST(t *testing.T) {
	s := server.RunT(t)
	fault := s.On("SET", "b").HTTPStatus(http.StatusServiceUnavailable)
	const want, commands = `503 {"error":"ERR HTTP 503 Service Unavailable"}`, `[["SET","a",1],["SET","b",1],["SET","c",1]]`
	assert.Equal(t, want, ask(t, s, "POST /set/b", "1"))
	assert.Equal(t, want, ask(t, s, "POST /multi-exec", commands))
	assert.Empty(t, s.Keys())
	assert.Equal(t, want, ask(t, s, "POST /pipeline", commands))
	assert.Equal(t, []string{"a"}, s.Keys())
	assert.Equal(t, "OK", newPeer(t, s).do("SET b 1"))
	assert.Equal(t, 3, fault.Hits())
}

func TestDelays(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		s.On("GET", "k").Once().Fail("ERR late")
		s.On("GET", "k").Once().Delay(time.Second)
		s.On("*", "k").Once().Delay(time.Minute)
		began := time.Now()
		p := newPeer(t, s).send("PING", "GET k")
		assert.Equal(t, "PONG", p.next())
		assert.Equal(t, "OK", newPeer(t, s).do("FLUSHALL"), "a delay holds no lock")
		assert.Zero(t, time.Since(began))
		assert.Equal(t, "ERR late", p.next())
		assert.Equal(t, 61*time.Second, time.Since(began))

		began = time.Now()
		gate := s.On("SET", "k").Once().Delay(time.Hour)
		require.True(t, p.send("SET k 1").waits())
		gate.Remove()
		assert.Equal(t, "OK", p.next())

		s.On("SET", "k").Delay(time.Hour)
		for _, end := range []func(){s.Restart, s.Reset} {
			p := blockedPeer(t, s, "SET k 2")
			end()
			assert.Equal(t, "closed", p.next())
			synctest.Wait()
			value, _ := s.Get("k")
			assert.NotEqual(t, "2", value)
		}

		s.On("SET", "k").Delay(time.Hour)
		blockedPeer(t, s, "SET k 3")
		require.NoError(t, s.Close())
		assert.Zero(t, time.Since(began))
	}, server.WithManualClock(clockStart))
}
