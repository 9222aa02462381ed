//go:build ci

package clients

import (
	"testing"
	"testing/synctest"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
)

// The options are the README's. Without the Addr, the second bubble crashes the binary.
func TestGoRedisInOneBubbleAfterAnother(t *testing.T) {
	for range 2 {
		synctest.Test(t, func(t *testing.T) {
			s := server.RunT(t)
			client := redis.NewClient(&redis.Options{Addr: "127.0.0.1:0", Dialer: s.Dial})
			defer client.Close()
			s.On("*", "*").Once().Fail("ERR boom")
			require.EqualError(t, client.Set(t.Context(), "k", "v", 0).Err(), "ERR boom")
			require.NoError(t, client.Set(t.Context(), "k", "v", 0).Err())
		})
	}
}
