package server_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

// The bubble fails the test if any goroutine outlives the server.
func TestCloseEndsEveryWaitAndLeavesNothing(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	inBubble(t, func(t *testing.T, s *server.Server) {
		heldHash(t, s)
		blockedPeer(t, s, "BLPOP q 0")
		blockedPeer(t, s, "HLEN big")
		blockedPeer(t, s, `EVAL "return redis.call('HLEN','big')" 0`)
		blockedPeer(t, s, "GET queued")
		go func() {
			_, err := s.Do("BLPOP", "q", 0)
			assert.ErrorContains(t, err, "closed")
		}()
		began := time.Now()
		require.NoError(t, s.Close())
		assert.Zero(t, time.Since(began))

		_, err := s.Dial(t.Context(), "", "")
		assert.ErrorIs(t, err, net.ErrClosed)
		assert.ErrorContains(t, s.Evict("big"), "closed")
	})
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestDo(t *testing.T) {
	plan := limits.Plan{RequestSize: 1, KeySize: 1, MonthlyCommands: 1}
	s := server.RunT(t, server.WithPlan(plan))
	type name string
	_, err := s.Do("RPUSH", "list", name("n"), []byte("b"), -1, uint8(2), 0.1, float32(0.1), true, "")
	require.NoError(t, err)
	got, err := s.Do("LRANGE", "list", 0, -1)
	require.NoError(t, err)
	assert.Equal(t, []any{"n", "b", "-1", "2", "0.1", "0.1", "1", ""}, got)
	got, err = s.Do("EVAL", "return {1, false, {}, {ok='fine'}}", 0)
	require.NoError(t, err)
	assert.Equal(t, []any{int64(1), nil, []any{}, "fine"}, got)

	for want, args := range map[string][]any{
		"WRONGTYPE": {"GET", "list"}, "needs a command": {}, "cannot send a <nil>": {"GET", nil},
		"cannot send a *time.Time": {"GET", (*time.Time)(nil)}, "MULTI needs a connection": {"MULTI"},
		"pass seconds": {"EXPIRE", "list", time.Hour},
	} {
		_, err := s.Do(args...)
		assert.ErrorContains(t, err, want)
	}
}

func TestAPipelineMayBeWrittenWholeBeforeAnyRead(t *testing.T) {
	s := server.RunT(t)
	socket, err := net.Dial("tcp", s.Addr())
	require.NoError(t, err)
	memory, err := s.Dial(t.Context(), "", "")
	require.NoError(t, err)
	word := strings.Repeat("x", 1000)
	for _, conn := range []net.Conn{socket, memory} {
		const n = 30_000
		_, err := io.WriteString(conn, strings.Repeat("*2\r\n$4\r\nECHO\r\n$1000\r\n"+word+"\r\n", n)+"QUIT\r\n")
		require.NoError(t, err)
		got, err := io.ReadAll(conn)
		require.NoError(t, err)
		assert.True(t, string(got) == strings.Repeat("$1000\r\n"+word+"\r\n", n)+"+OK\r\n")
		conn.Close()
	}
}

func TestAClientThatNeverReadsIsDropped(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		preset(t, s, "SET", "k", make([]byte, 8<<20))
		deaf, err := s.Dial(t.Context(), "", "")
		require.NoError(t, err)
		_, err = io.WriteString(deaf, strings.Repeat("GET k\r\n", 1000))
		require.NoError(t, err)
		other := newPeer(t, s)
		assert.Equal(t, "0", other.do("SETBIT k 1 1"))
		time.Sleep(6 * time.Second)
		assert.Contains(t, other.do("INFO"), "evicted_clients:1\r\n")
		n, err := io.Copy(io.Discard, deaf)
		require.NoError(t, err)
		assert.Less(t, n, int64(16<<20), "no more than the first reply")
	})
}

func TestGETAllocatesNothing(t *testing.T) {
	s := server.RunT(t)
	preset(t, s, "SET", "hit", "value")
	conn, err := s.Dial(t.Context(), "", "")
	require.NoError(t, err)
	request := []byte("*2\r\n$3\r\nGET\r\n$3\r\nhit\r\n*2\r\n$3\r\nGET\r\n$4\r\nmiss\r\n")
	reply := []byte("$5\r\nvalue\r\n$-1\r\n")
	got := make([]byte, len(reply))
	assert.Zero(t, testing.AllocsPerRun(1000, func() {
		_, _ = conn.Write(request)
		_, _ = io.ReadFull(conn, got)
	}))
	assert.Equal(t, reply, got)
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // and what sync.Pool held
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestEvictionFreesTheHeap(t *testing.T) {
	s := server.RunT(t, server.WithLatency(server.LatencyOff))
	p := newPeer(t, s)
	value := bytes.Repeat([]byte("v"), 50_000)
	for i := range 1000 {
		require.Equal(t, "1", p.do(fmt.Sprintf("HSET big f%d %s", i, value)))
	}
	before := liveHeap()
	require.NoError(t, s.Evict("big"))
	assert.Greater(t, before-liveHeap(), int64(35<<20), "50 MB left, and Badger takes about 10")
	assert.Equal(t, string(value), p.do("HGET big f999"))
}

func TestARefusedCommandChangesNothing(t *testing.T) {
	plan := limits.Plan{RequestSize: 200, RecordSize: 50, KeySize: 10, DataSize: 150, Connections: 1}
	s := server.RunT(t, server.WithPlan(plan))
	p := newPeer(t, s)
	x := func(n int) string { return strings.Repeat("x", n) }
	for _, step := range [][2]string{
		{"SET k " + x(197), "ERR max request size exceeded. Limit: 200 bytes, Actual: 201 bytes."},
		{"MSET a 1 " + x(11) + " 2", "ERR max key size exceeded. Limit: 10 bytes, Actual: 11 bytes"},
		{"MSET a 1 b " + x(51), "ERR max single record size exceeded. Limit: 50 bytes, Actual: 51 bytes."},
		{"RPUSH l " + x(30) + " " + x(30), "ERR max single record size exceeded. Limit: 50 bytes, Actual: 60 bytes."},
		{"DBSIZE", "0"},
		{"RPUSH l " + x(40), "1"},
		{"RPUSH l " + x(40), "2"},
		{"RPUSH l y", "ERR max single record size exceeded. Limit: 50 bytes, Actual: 80 bytes."},
		{"MSET a " + x(40) + " b " + x(40), "OK"},
		{"SET c 1", "ERR DB capacity quota exceeded. Threshold: 150 bytes, Usage: 163 bytes."},
		{`EVAL "return 1" 0`, "ERR DB capacity quota exceeded."},
		{"LPOP l", x(40)},
		{"RPUSH l y", "2"},
	} {
		got := p.do(step[0])
		require.True(t, strings.HasPrefix(got, step[1]), "%s gave %s", step[0], got)
	}
	extra := newPeer(t, s)
	assert.Equal(t, []string{"ERR max concurrent connections exceeded", "closed"}, []string{extra.next(), extra.next()})
}

func TestEvictionSwitchDeletesVolatileKeysFirst(t *testing.T) {
	s := server.RunT(t, server.WithPlan(limits.Plan{DataSize: 1000}), server.WithEviction())
	p := newPeer(t, s)
	value := strings.Repeat("v", 98)
	for i := range 5 {
		require.Equal(t, "OK", p.do(fmt.Sprintf("SET t%d %s EX 100", i, value)))
	}
	for i := range 11 {
		require.Equal(t, "OK", p.do(fmt.Sprintf("SET p%x %s", i, value)))
	}
	assert.Equal(t, []string{"[]", "11"}, []string{p.do("KEYS t*"), p.do("DBSIZE")})
	assert.Equal(t, "11", p.do("SET px "+value, "DBSIZE"))
}
