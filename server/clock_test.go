package server_test

import (
	"fmt"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

var clockStart = time.Unix(1_800_000_000, 0)

// From https://github.com/alicebob/miniredis/issues/149.
func TestTheDefaultClockRuns(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		p := newPeer(t, s)
		require.Equal(t, "v", p.do("SET t v PX 50", "GET t"))
		time.Sleep(100 * time.Millisecond)
		assert.Equal(t, "nil", p.do("GET t"))
	})
}

func TestOneClockMovesEverything(t *testing.T) {
	for name, move := range map[string]func(*server.Server){
		"FastForward": func(s *server.Server) { s.FastForward(time.Hour) },
		"SetTime":     func(s *server.Server) { s.SetTime(clockStart.Add(time.Hour)) },
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, s *server.Server) {
				p := newPeer(t, s)
				p.do("SET t v EX 60", "SET later v EX 7200", "HSET h a 1 b 2", "HEXPIRE h 60 FIELDS 1 a",
					"HSET cold a 1 b 2", "HEXPIRE cold 60 FIELDS 1 a",
					"XADD x * f v", "XGROUP CREATE x g 0", "XREADGROUP GROUP g first STREAMS x >")
				blocked := []*peer{blockedPeer(t, s, "BLPOP q 1"), blockedPeer(t, s, "XREAD BLOCK 1000 STREAMS none $")}
				patient := blockedPeer(t, s, "BLPOP q 3601")
				const claim = "XCLAIM x g second 60000 1800000000000-0 JUSTID"

				time.Sleep(24 * time.Hour) // which a manual clock does not see
				require.Equal(t, []string{"60", "[]"}, []string{p.do("TTL t"), p.do(claim)})
				require.True(t, blocked[0].waits())

				require.NoError(t, s.Evict("cold"))
				move(s)
				for _, step := range [][2]string{
					{"GET t", "nil"}, {"TTL later", "3600"}, {"HGETALL h", "[b 2]"}, {"HGETALL cold", "[b 2]"},
					{"TIME", "[1800003600 0]"}, {`EVAL "return redis.call('TIME')" 0`, "[1800003600 0]"},
					{"XPENDING x g - + 1", "[[1800000000000-0 first 3600000 1]]"}, {claim, "[1800000000000-0]"},
					{"XADD x * f v", "1800003600000-0"},
				} {
					assert.Equal(t, step[1], p.do(step[0]), step[0])
				}
				assert.Equal(t, []string{"nil", "nil"}, []string{blocked[0].next(), blocked[1].next()})
				assert.True(t, patient.waits())
				assert.Contains(t, p.do("CLIENT LIST"), "age=3600 ")
			}, server.WithManualClock(clockStart))
		})
	}
}

func TestGoingBackRevivesNoFieldOnDisk(t *testing.T) {
	s := server.RunT(t, server.WithManualClock(clockStart))
	p := newPeer(t, s)
	p.do("HSET h stays 1 goes 2", "HEXPIRE h 10 FIELDS 1 goes")
	require.NoError(t, s.Evict("h"))
	s.FastForward(time.Minute)
	s.SetTime(clockStart)
	assert.Equal(t, "[stays]", p.do("HKEYS h"))
}

func TestGoingBackRevivesNoKey(t *testing.T) {
	s := server.RunT(t, server.WithManualClock(clockStart))
	p := newPeer(t, s)
	p.do("SET t v EX 60", "HSET h a 1 b 2", "HEXPIRE h 60 FIELDS 1 a")
	require.NoError(t, s.Evict("t"))
	s.FastForward(time.Hour)
	require.Equal(t, "1800003600000-0", p.do("XADD x * f v"))
	s.SetTime(clockStart)
	assert.Equal(t, "nil", p.do("GET t"))
	assert.Equal(t, "[b 2]", p.do("HGETALL h"))
	assert.Equal(t, "1800003600000-1", p.do("XADD x * f v"))
}

func TestTheClockWorksAtBothEnds(t *testing.T) {
	for _, at := range []time.Time{time.Unix(0, 0), time.Date(9998, 12, 31, 0, 0, 0, 0, time.UTC)} {
		inBubble(t, func(t *testing.T, s *server.Server) {
			s.SetTime(at)
			p := newPeer(t, s)
			blocked := blockedPeer(t, s, "BLPOP q 60")
			assert.Equal(t, "60", p.do("SET t v EX 60", "TTL t"))
			assert.Equal(t, "1", p.do("XADD x * f v", "XLEN x"))
			assert.Equal(t, "0", p.do("SET u v", "PEXPIRE u 0", "EXISTS u"))
			s.FastForward(time.Minute)
			assert.Equal(t, []string{"nil", "nil"}, []string{p.do("GET t"), blocked.next()})
		}, server.WithManualClock(clockStart))
	}
}

func TestTimesThatWouldBreakTheClockAreRefused(t *testing.T) {
	late := time.Date(9900, 1, 1, 0, 0, 0, 0, time.UTC)
	for want, move := range map[string]func(*server.Server){
		"year 1:":         func(s *server.Server) { s.SetTime(time.Time{}) },
		"year 1969":       func(s *server.Server) { s.SetTime(time.Unix(0, -1)) },
		"year 600000":     func(s *server.Server) { s.SetTime(time.Date(600_000, 1, 1, 0, 0, 0, 0, time.UTC)) },
		"year 10192":      func(s *server.Server) { s.FastForward(math.MaxInt64) },
		"to go back, set": func(s *server.Server) { s.FastForward(-time.Second) },
	} {
		assert.ErrorContains(t, misuse(t, func(s *server.Server) {
			move(s)
			assert.True(t, s.Now().Equal(late), want)
		}, server.WithManualClock(late)), want)
	}
}

func TestASeedRepeatsRandomCommands(t *testing.T) {
	draws := func(s *server.Server) (replies []string) {
		for _, kind := range []string{"set", "hash", "zset"} {
			require.NoError(t, s.Fill(kind, server.Shape{Type: kind, Count: 1000, Size: 3}))
		}
		p := newPeer(t, s)
		for i := range 100 {
			p.do(fmt.Sprintf("SET k%d v", i))
		}
		for _, command := range []string{
			"SPOP set 5", "SRANDMEMBER set -5", "HRANDFIELD hash 5", "ZRANDMEMBER zset 5",
			`EVAL "return math.random(1e9)" 0`, `EVAL "local r = {} for i = 1, 5 do r[i] = redis.call('RANDOMKEY') end return r" 0`,
		} {
			replies = append(replies, p.do(command))
		}
		return replies
	}
	s := server.RunT(t, server.WithSeed(1))
	first := draws(s)
	assert.Equal(t, first, draws(server.RunT(t, server.WithSeed(1))))
	s.Reset()
	assert.Equal(t, first, draws(s))
	for i, other := range draws(server.RunT(t, server.WithSeed(2))) {
		assert.NotEqual(t, first[i], other)
	}
}

// Time passes in the bubble alone, so the stall costs no real waiting.
func TestTheArticlesLongestStallInABubble(t *testing.T) {
	if testing.Short() {
		t.Skip("fills a million fields")
	}
	inBubble(t, func(t *testing.T, s *server.Server) {
		require.NoError(t, s.Fill("users", server.Shape{Count: 1_000_000}))
		require.NoError(t, s.Evict("users"))
		began := time.Now()
		reader := newPeer(t, s).send("HLEN users")
		synctest.Wait()
		assert.Equal(t, "nil", newPeer(t, s).do("GET other"))
		assert.Zero(t, time.Since(began))
		assert.Equal(t, "1000000", reader.next())
		assert.Equal(t, 9449*time.Millisecond, time.Since(began))
		assert.Contains(t, reader.do("HGETALL users"), "Actual: 51888900 bytes")
	}, server.WithPlan(limits.Free()))
}
