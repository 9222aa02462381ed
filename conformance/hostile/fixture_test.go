package hostile

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/conformance/internal/wire"
	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

// samples make a key of each type and encoding, named in sampleKeys.
var (
	sampleKeys = []string{"string", "hll", "list", "set", "zset", "geo", "hash", "stream", "json", "array", "vector"}
	samples    = commands(`
		SET string 12
		PFADD hll a b c
		RPUSH list a b 3 a
		SADD set a b 3
		ZADD zset 1 a 1 b -inf c 2.5 d
		GEOADD geo 13.36 38.11 a 15.08 37.5 b
		HSET hash a 1 b 2.5 c x
		HPEXPIRE hash 5000 FIELDS 2 a b
		XADD stream 1-1 f v
		XADD stream 1-2 f v g w
		XADD stream 2-0 f v
		XADD stream 3-0 g v
		XGROUP CREATE stream g 0
		XGROUP CREATE stream h $
		XREADGROUP GROUP g a COUNT 2 STREAMS stream >
		XREADGROUP GROUP g b COUNT 1 STREAMS stream >
		XDEL stream 1-2
		ARRING array 3 a 2.5 3 d
		ARSET array 1000000000000 far
		VECTOR.CREATE vector DIM 2 METRIC COSINE
		VECTOR.ADD vector a VALUES 2 1 2
		VECTOR.ADD vector b VALUES 2 0 1
		JSON.SET json $ {"a":[1,2.5,"s",null,true],"b":{"a":{}},"c":"x"}`)
)

// commands splits text into a command a line, and those at spaces.
func commands(text string) (all [][]string) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		all = append(all, strings.Fields(line))
	}
	return all
}

// startSmall returns a server whose low limits keep every command quick.
func startSmall(t testing.TB) *server.Server {
	plan := limits.PayAsYouGo()
	plan.RequestSize = 256 * limits.KiB
	plan.RecordSize = 256 * limits.KiB
	plan.ScriptTime = 2 * time.Millisecond
	return server.RunT(t, server.WithPlan(plan), server.WithLatency(server.LatencyOff), server.WithSeed(1),
		server.WithManualClock(time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)))
}

// exchange sends commands on a new connection, and returns all that comes back.
// It fails the test if that is not RESP, or tells of a panic.
func exchange(t testing.TB, s *server.Server, program [][]string) (replies []wire.Value) {
	conn, err := s.Dial(t.Context(), "", "")
	require.NoError(t, err)
	defer conn.Close()
	var request []byte
	for _, args := range program {
		request = wire.AppendCommand(request, args...)
	}
	require.NoError(t, conn.SetDeadline(time.Now().Add(20*time.Second)))
	_, _ = conn.Write(wire.AppendCommand(request, "QUIT")) // the program may quit sooner
	for in := bufio.NewReader(conn); ; {
		reply, err := wire.Read(in)
		if errors.Is(err, io.EOF) {
			return replies
		}
		if err != nil || panicked(reply) {
			t.Fatalf("reply %d: %.500v, %v\nto %.100q", len(replies), reply, err, program)
		}
		replies = append(replies, reply)
	}
}

// panicked looks for the engine's report of a panic, and for one that Lua caught first.
func panicked(v wire.Value) bool {
	for _, item := range v.Items {
		if panicked(item) {
			return true
		}
	}
	return strings.Contains(v.Text, "internal error") || strings.Contains(v.Text, "runtime error: ")
}
