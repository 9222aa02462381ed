package main

import (
	"context"
	"math"
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

func TestTheLimitKeepsThePromiseAndLeavesRoom(t *testing.T) {
	for _, memory := range []int64{limits.MiB, 64 * limits.MiB, 3 * limits.GiB} {
		budget := budgetFor(server.Footprint{Memory: server.Gauge{Limit: memory}})
		full := heap{live: memory + memory/5, overhead: 20e6}
		assert.Less(t, limitFor(budget, full), memory+memory/2+100e6)

		far := heap{live: 3 * budget, overhead: 20e6}
		assert.GreaterOrEqual(t, limitFor(budget, far), far.overhead+far.live+far.live/2)
	}
	for _, memory := range []int64{0, math.MaxInt64} {
		assert.EqualValues(t, noLimit, limitFor(budgetFor(server.Footprint{Memory: server.Gauge{Limit: memory}}), heap{}))
	}
}

func TestCollectionsThatFreeNothingBecomeRare(t *testing.T) {
	var last trim
	now, names := time.Now(), heap{live: 1e9, held: 1.2e9}
	forcedInAnHour := func(budget int64, h heap) (n int) {
		for range time.Hour / reviewEvery {
			now = now.Add(reviewEvery)
			if last.due(now, budget, h) {
				n++
			}
		}
		return n
	}
	assert.Zero(t, forcedInAnHour(2e9, names))
	assert.InDelta(t, 11, forcedInAnHour(5e8, names), 1)
	assert.True(t, last.due(now, 2e8, names), "a smaller plan is acted on at once")
}

func TestTheLimitFollowsThePlanAndTheHeap(t *testing.T) {
	limit := func() int64 { return debug.SetMemoryLimit(-1) }
	before := limit()
	s := server.RunT(t, server.WithPlan(limits.Free()))

	t.Setenv("GOMEMLIMIT", "off")
	limitMemory(t.Context(), s)
	require.Equal(t, before, limit(), "the user's choice stands")

	t.Setenv("GOMEMLIMIT", "")
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		limitMemory(ctx, s)
		debug.SetMemoryLimit(before)
		close(stopped)
	}()
	defer func() {
		stop()
		<-stopped
	}()
	becomes := func(least, most int64) {
		t.Helper()
		require.Eventually(t, func() bool { return least <= limit() && limit() <= most }, patience, time.Millisecond)
	}
	becomes(64*limits.MiB, 96*limits.MiB+100e6)
	big := make([]byte, 400e6)
	runtime.GC()
	becomes(600e6, 800e6)
	runtime.KeepAlive(big)
	s.SetPlan(limits.PayAsYouGo())
	becomes(3*limits.GiB, 4608*limits.MiB+100e6)
}
