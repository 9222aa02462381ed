//go:build ci

package hostile

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
)

// All that is allocated is a bound on the peak, whenever the collector runs.
func TestManyBigRepliesTakeBoundedMemory(t *testing.T) {
	s := server.RunT(t, server.WithLatency(server.LatencyOff))
	exchange(t, s, [][]string{words("SET k (x)*9000000")})
	overREST := func(path string) func() (int64, error) {
		return func() (int64, error) {
			body := `[["GET","k"]` + strings.Repeat(`,["GET","k"]`, 99) + "]"
			request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.RESTURL()+path, strings.NewReader(body))
			require.NoError(t, err)
			request.Header.Set("Authorization", "Bearer "+s.Token())
			request.Header.Set("Upstash-Encoding", "base64")
			response, err := http.DefaultClient.Do(request)
			require.NoError(t, err)
			defer response.Body.Close()
			return io.Copy(io.Discard, response.Body)
		}
	}
	overTCP := func(commands string) func() (int64, error) {
		return func() (int64, error) {
			conn, err := net.Dial("tcp", s.Addr())
			require.NoError(t, err)
			defer conn.Close()
			fmt.Fprint(conn, commands+"QUIT\r\n")
			return io.Copy(io.Discard, conn)
		}
	}
	for name, c := range map[string]struct {
		send  func() (int64, error)
		least int64
	}{
		"/multi-exec": {overREST("/multi-exec"), 700e6},
		"/pipeline":   {overREST("/pipeline"), 1200e6},
		"EXEC":        {overTCP("MULTI\r\n" + strings.Repeat("GET k\r\n", 100) + "EXEC\r\n"), 530e6},
		"GETs in Lua": {overTCP("EVAL \"local t = {} for i = 1, 100 do t[i] = redis.call('GET', 'k') end return t\" 0\r\n"), 0},
		"MGET in Lua": {overTCP("EVAL \"return redis.call('MGET', unpack(KEYS))\" 59" + strings.Repeat(" k", 59) + "\r\n"), 0},
	} {
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		received, err := c.send()
		runtime.ReadMemStats(&after)
		require.NoError(t, err, name)
		assert.Greater(t, received, c.least, name)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1e9), name)
	}
}
