package load

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/fakestash/fakestash/conformance/internal/fake"
	"github.com/fakestash/fakestash/conformance/internal/wire"
	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func start(t *testing.T, options ...server.Option) fake.Server {
	return fake.Server{Server: server.RunT(t, options...)}
}

func connect(t *testing.T, s fake.Server, overTCP bool) (c *wire.Client) {
	var err error
	if overTCP {
		c, err = wire.Dial(s.Addr(), 2)
	} else {
		c, err = s.Connect(2)
	}
	require.NoError(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

func call(t *testing.T, c *wire.Client, args ...string) wire.Value {
	t.Helper()
	reply, err := c.Call(args...)
	require.NoError(t, err)
	return reply
}

func TestTenThousandConnections(t *testing.T) {
	const sockets = 100 // the rest are in memory, to stay under any limit on open files
	plan := limits.PayAsYouGo()
	require.EqualValues(t, 10_000, plan.Connections)
	if testing.Short() {
		plan.Connections = 1000
	}
	s := start(t, server.WithPlan(plan))
	clients := make([]*wire.Client, plan.Connections)
	for i := range clients {
		clients[i] = connect(t, s, i < sockets)
		require.Equal(t, strconv.Itoa(i+1), call(t, clients[i], "INCR", "n").Text)
	}
	for _, overTCP := range []bool{true, false} {
		_, err := connect(t, s, overTCP).Call("PING")
		assert.ErrorContains(t, err, "ERR max concurrent connections exceeded")
	}

	// All wait at once, and each gets one element.
	push := []any{"RPUSH", "jobs"}
	for i, c := range clients {
		require.NoError(t, c.Send("BLPOP", "jobs", "0"))
		push = append(push, i)
	}
	_, err := s.Do(push...)
	require.NoError(t, err)
	jobs := map[string]bool{}
	for _, c := range clients {
		reply, err := c.Receive()
		require.NoError(t, err)
		jobs[reply.Items[1].Text] = true
	}
	assert.Len(t, jobs, len(clients))

	call(t, clients[0], "QUIT")
	_, err = clients[0].Receive()
	require.Error(t, err, "the server closes the connection")
	assert.Equal(t, "PONG", call(t, connect(t, s, false), "PING").Text, "its place is free again")
}

func TestTwoHundredServersAtOnce(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	servers := 200
	temporary := t.TempDir()
	if testing.Short() {
		servers = 40
	}
	t.Setenv("TMPDIR", temporary)

	// Subtests on goroutines, since t.Parallel would run only a few at a time.
	var started, finished sync.WaitGroup
	started.Add(servers)
	for i := range servers {
		name := strconv.Itoa(i)
		finished.Go(func() {
			t.Run(name, func(t *testing.T) {
				s := start(t)
				started.Done()
				started.Wait()
				c := connect(t, s, i%4 == 0)
				call(t, c, "EVAL", "return redis.call('SET', KEYS[1], ARGV[1], 'EX', 3600)", "1", "k", name)
				if i%20 == 0 {
					require.NoError(t, s.Evict("k"))
				}
				assert.Equal(t, name, call(t, c, "GET", "k").Text)
				response, err := s.HTTPClient().Post("http://fakestash/?_token="+s.Token(), "", strings.NewReader(`["GET","k"]`))
				require.NoError(t, err)
				assert.NoError(t, response.Body.Close())
				assert.Equal(t, 200, response.StatusCode)
				require.NoError(t, c.Send("BLPOP", "never", "0"))
			})
		})
	}
	finished.Wait()
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	assert.Empty(t, left)
}
