package durable

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server/internal/session"
)

// Writers, checkpoints, evictions, flushes and expiry all run at once.
func TestReopeningAfterACrowdGivesWhatWasThere(t *testing.T) {
	dir, plan := t.TempDir(), limits.PayAsYouGo()
	plan.Memory = 40_000
	j := open(t, dir, plan)
	for round := range uint64(12) {
		var crowd sync.WaitGroup
		for member := range uint64(4) {
			crowd.Go(func() { j.jostle(rand.New(rand.NewPCG(round, member))) })
		}
		crowd.Wait()
		want := j.contents()
		j.close()
		j = open(t, dir, plan)
		require.True(t, slices.Equal(want, j.contents()), "round %d", round)
	}
	j.close()
}

// jostle does a little of everything, as a client of its own.
func (c *client) jostle(rng *rand.Rand) {
	s, err := c.service.Open(session.Origin{Kind: session.Direct})
	if !assert.NoError(c.t, err) {
		return
	}
	defer s.Close()
	run := func(commands string) {
		for command := range strings.SplitSeq(commands, ";") {
			s.Out.Reset()
			if err := s.Run(bytes.Fields([]byte(command))); err != nil { // many meet a missing key or the wrong type
				assert.NotRegexp(c.t, "internal error|from disk", err.Error())
			}
		}
	}
	for range 100 {
		switch n := rng.IntN(400); {
		case n < 6:
			assert.NoError(c.t, c.Checkpoint())
		case n < 7:
			run("FLUSHALL")
		case n < 35:
			_ = c.db.Evict(fmt.Sprint("k", rng.IntN(modelKeys))) // it may be missing
		case n < 55:
			assert.NoError(c.t, c.db.FastForward(time.Second))
		default:
			run(modelCommand(rng))
		}
	}
}
