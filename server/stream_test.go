package server_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

// withAndWithoutDataDir runs a test on both kinds of storage. dir is where Badger's folder would be.
func withAndWithoutDataDir(t *testing.T, test func(t *testing.T, dir string, storage ...server.Option)) {
	t.Run("in memory", func(t *testing.T) {
		dir := t.TempDir()
		t.Setenv("TMPDIR", dir)
		t.Setenv("TMP", dir)
		test(t, dir)
	})
	t.Run("with a data directory", func(t *testing.T) {
		dir := t.TempDir()
		test(t, dir, server.WithDataDir(dir))
	})
}

// allocated returns the bytes that a command allocates. One that read a long stream back would show here.
func allocated(p *peer, command string) uint64 {
	var before, after runtime.MemStats
	least := ^uint64(0) // of a few, since background work allocates too
	for i := range 5 {
		runtime.ReadMemStats(&before)
		reply := p.do(strings.ReplaceAll(command, "#", fmt.Sprint(1+20*i)))
		runtime.ReadMemStats(&after)
		require.NotContains(p.t, reply, "ERR")
		least = min(least, after.TotalAlloc-before.TotalAlloc)
	}
	return least
}

func TestALongStreamFitsTheFreePlan(t *testing.T) {
	withAndWithoutDataDir(t, func(t *testing.T, _ string, storage ...server.Option) {
		plan := limits.Free()
		entries := 100_000 // of 2 KB
		if testing.Short() || storage != nil {
			plan.Memory /= 8
			plan.RecordSize /= 8
			entries /= 8
		}
		before := liveHeap()
		s := server.RunT(t, append(storage, server.WithPlan(plan), server.WithManualClock(time.UnixMilli(1)))...)
		require.NoError(t, s.Fill("log", server.Shape{Type: "stream", Count: entries, Size: 2000}))
		require.NoError(t, s.Fill("other", server.Shape{Count: 100, Size: 1000}))

		p := newPeer(t, s)
		for _, command := range []string{"XLEN log", "XADD log * f v", "XRANGE log 1-# + COUNT 10", "XREVRANGE log + - COUNT 10"} {
			assert.Less(t, allocated(p, command), uint64(512<<10), command)
		}
		assert.Equal(t, fmt.Sprint(entries+5), p.do("XLEN log"))
		assert.Equal(t, fmt.Sprintf("[[1-7 [f %02000d]]]", 7), p.do("XRANGE log 1-7 1-7"))

		footprint := s.Footprint()
		assert.Greater(t, footprint.Data.Used, plan.RecordSize)
		assert.LessOrEqual(t, footprint.Memory.Used, plan.Memory+plan.Memory/8)
		assert.Zero(t, footprint.ColdKeys, "entries displace no other key")
		assert.Less(t, liveHeap()-before, plan.Memory+plan.Memory/8+16<<20, "Badger takes about 10 MB")

		if storage != nil {
			require.NoError(t, s.Close())
			p = newPeer(t, server.RunT(t, append(storage, server.WithPlan(plan))...))
			assert.Less(t, allocated(p, "XRANGE log 1-# + COUNT 10"), uint64(512<<10))
			assert.Equal(t, fmt.Sprint(entries+5), p.do("XLEN log"))
		}
	})
}

func TestASmallStreamOpensNoDiskTier(t *testing.T) {
	withAndWithoutDataDir(t, func(t *testing.T, dir string, storage ...server.Option) {
		spills := func() []string {
			found, err := filepath.Glob(dir + string(os.PathSeparator) + "*spill*")
			require.NoError(t, err)
			return found
		}
		s := server.RunT(t, append(storage, server.WithPlan(limits.Free()))...)
		require.NoError(t, s.Fill("log", server.Shape{Type: "stream", Count: 20_000}))
		assert.Equal(t, "OK", newPeer(t, s).do("XRANGE log - +", "XTRIM log MAXLEN 15000", "XGROUP CREATE log g 0"))
		assert.Empty(t, spills())

		require.NoError(t, s.Evict("log"))
		assert.NotEmpty(t, spills())
	})
}

func TestOnlyAStreamsGroupsMeetTheRecordLimit(t *testing.T) {
	plan := limits.Free()
	plan.RecordSize = 1000
	s := server.RunT(t, server.WithPlan(plan))
	p := newPeer(t, s)
	long := strings.Repeat("x", 2000)
	for i := 1; i <= 3; i++ {
		require.Equal(t, fmt.Sprintf("%d-0", i), p.do(fmt.Sprintf("XADD log %d f %s", i, long)))
	}
	assert.Equal(t, "OK", p.do("XGROUP CREATE log g 0"))
	assert.Equal(t, "1", p.do("COPY log copy"))
	assert.Equal(t, "OK", p.do("RENAME copy moved"))
	assert.Equal(t, "OK", p.do(`EVAL "return redis.call('RESTORE', KEYS[2], 0, redis.call('DUMP', KEYS[1]))" 2 log restored`))
	assert.Zero(t, s.BiggestKeys(1)[0].Size.Limit)
	for _, finding := range s.Report().Findings {
		assert.EqualValues(t, "global-script", finding.Kind)
	}

	assert.Equal(t, "1", p.do("XGROUP CREATECONSUMER log g a"+long[:600], "XGROUP CREATECONSUMER log g b"+long[:600]))
	for _, command := range []string{"XGROUP CREATECONSUMER log g c", "XGROUP CREATE log h 0", "COPY log copy"} {
		assert.Contains(t, p.do(command), "ERR max single record size exceeded", command)
	}
	assert.Equal(t, "4-0", p.do("XADD log 4 f v"))
}

func TestAnEvictedStreamHasNoModelledStall(t *testing.T) {
	withAndWithoutDataDir(t, func(t *testing.T, _ string, storage ...server.Option) {
		inBubble(t, func(t *testing.T, s *server.Server) {
			require.NoError(t, s.Fill("log", server.Shape{Type: "stream", Count: 20_000}))
			require.NoError(t, s.Evict("log"))
			require.True(t, s.BiggestKeys(1)[0].Cold)

			hold := s.HoldLoad("log")
			began := time.Now()
			p := newPeer(t, s).send("XLEN log")
			require.NoError(t, hold.AwaitWaiters(t.Context(), 1))
			assert.True(t, p.waits())
			hold.Release()
			assert.Equal(t, "20000", p.next())
			assert.Zero(t, time.Since(began), "a bubble's clock moves only for a modelled delay")
			for _, finding := range s.Report().Findings {
				assert.NotContains(t, finding.Kind, "stall")
			}
		}, append(storage, server.WithPlan(limits.Free()))...)
	})
}

// BenchmarkStream shows that a command costs the same at any length. The longer stream is mostly on disk.
func BenchmarkStream(b *testing.B) {
	for _, entries := range []int{1000, 1_000_000} {
		s := server.RunT(b, server.WithPlan(limits.Free()), server.WithManualClock(time.UnixMilli(1)))
		require.NoError(b, s.Fill("log", server.Shape{Type: "stream", Count: entries, Size: 200}))
		for _, command := range [][]any{
			{"XLEN", "log"}, {"XRANGE", "log", "1-500", "+", "COUNT", 10}, {"XREVRANGE", "log", "+", "-", "COUNT", 10}, {"XADD", "log", "*", "f", "v"},
		} {
			b.Run(fmt.Sprint(command[0], "/", entries), func(b *testing.B) {
				for b.Loop() {
					if _, err := s.Do(command...); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
