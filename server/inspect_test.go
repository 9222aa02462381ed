package server_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

func TestBiggestKeysAreInOrder(t *testing.T) {
	s := server.RunT(t, server.WithManualClock(time.Unix(1e9, 0)))
	p := newPeer(t, s)
	for _, size := range rand.New(rand.NewPCG(1, 2)).Perm(500) {
		p.do(fmt.Sprintf(`SET k%d "%s"`, size, strings.Repeat("v", size)))
	}
	p.do("EXPIRE k498 1")
	s.FastForward(time.Second)

	var names []string
	for _, key := range s.BiggestKeys(3) {
		names = append(names, key.Key)
	}
	assert.Equal(t, []string{"k499", "k497", "k496"}, names)
	assert.Len(t, s.BiggestKeys(math.MaxInt), 499)
	assert.Empty(t, s.BiggestKeys(-1))
}

func TestInspectingNeitherWaitsNorReloads(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		hold := heldHash(t, s)
		script := newPeer(t, s).send(`EVAL "return redis.call('HLEN', 'big')" 0`)
		require.NoError(t, hold.AwaitWaiters(t.Context(), 1))

		assert.Equal(t, []server.KeyInfo{{
			Key: "big", Type: "hash", Elements: 1, Cold: true,
			Size:     server.Gauge{Used: 2, Limit: 100 * limits.MiB},
			FullRead: server.Gauge{Used: int64(len("*2\r\n$1\r\nf\r\n$1\r\nv\r\n")), Limit: 10 * limits.MiB},
			Memory:   server.Gauge{Used: 288, Limit: 64 * limits.MiB},
		}}, s.BiggestKeys(5))
		assert.Equal(t, server.Footprint{
			Keys: 1, ColdKeys: 1,
			Memory: server.Gauge{Limit: 64 * limits.MiB}, Data: server.Gauge{Used: 5, Limit: 256 * limits.MiB},
		}, s.Footprint())
		assert.True(t, script.waits())
	}, server.WithPlan(limits.Free()))
}
