package hostile

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/conformance/internal/fake"
	"github.com/fakestash/fakestash/server"
)

// In a bubble, time passes only while everyone waits. So if none has, no one waited for the deaf.
func TestClientsThatDoNotReadDelayNoOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fake.Server{Server: server.RunT(t)}
		c, err := s.Connect(2)
		require.NoError(t, err)
		value := strings.Repeat("x", 1<<20)
		_, err = c.Call("SET", "k", value)
		require.NoError(t, err)
		for _, request := range []string{
			"GET k\r\nGET k\r\nQUIT\r\n",
			"MULTI\r\nGET k\r\nAPPEND k x\r\nEXEC\r\n",
			"EVAL \"return redis.call('GET', 'k')\" 0\r\n",
			"GET k\r\nBLPOP list 0\r\n",
			"SUBSCRIBE news\r\n",
			"MONITOR\r\n",
		} {
			deaf, err := s.Dial(t.Context(), "", "")
			require.NoError(t, err)
			_, err = io.WriteString(deaf, request)
			require.NoError(t, err)
		}
		synctest.Wait()

		began := time.Now()
		for range 4 {
			for _, args := range [][]string{{"SET", "k", value}, {"RPUSH", "list", value}, {"PUBLISH", "news", value}, {"FLUSHALL"}} {
				_, err := c.Call(args...)
				require.NoError(t, err)
			}
		}
		assert.Zero(t, time.Since(began))
	})
}
