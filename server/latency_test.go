package server_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/internal/upstash"
	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

// Time in a bubble moves only while everyone waits, so these are the model's exact times.

var fullLatency = server.WithLatency(server.LatencyFull)

// stopwatch is a connection that times replies, in milliseconds, and keeps none.
type stopwatch struct {
	t    *testing.T
	conn net.Conn
	in   *bufio.Reader
}

func newStopwatch(t *testing.T, s *server.Server) stopwatch {
	conn, err := s.Dial(t.Context(), "", "")
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return stopwatch{t, conn, bufio.NewReader(conn)}
}

func msSince(began time.Time) float64 { return float64(time.Since(began)) / float64(time.Millisecond) }

// each sends a pipeline, and returns when each reply came.
func (w stopwatch) each(commands ...string) (times []float64) {
	began := time.Now()
	_, err := io.WriteString(w.conn, strings.Join(commands, "\r\n")+"\r\n")
	require.NoError(w.t, err)
	for range commands {
		for missing := 1; missing > 0; missing-- {
			line, err := w.in.ReadString('\n')
			if err != nil || line[0] == '-' {
				w.t.Fatal(line, err)
			}
			if n, _ := strconv.Atoi(strings.TrimSpace(line[1:])); n >= 0 && line[0] == '*' {
				missing += n
			} else if n >= 0 && line[0] == '$' {
				_, _ = w.in.Discard(n + 2) // the next read fails too
			}
		}
		times = append(times, msSince(began))
	}
	return times
}

func (w stopwatch) all(commands ...string) float64 { return slices.Max(w.each(commands...)) }

func likeArticle(t *testing.T, article, ours float64, what ...any) {
	t.Helper()
	assert.InDelta(t, article, ours, max(article/4, 1), fmt.Sprintln(what...))
}

func TestOnlyFullLatencyChargesAHotRead(t *testing.T) {
	for latency, want := range map[server.Latency][2]float64{
		server.LatencyOff: {0, 0}, server.LatencyStalls: {0, 4.2}, server.LatencyFull: {1, 4.2},
	} {
		inBubble(t, func(t *testing.T, s *server.Server) {
			began := time.Now()
			require.NoError(t, s.Fill("h", server.Shape{Count: 10_000}))
			assert.Zero(t, time.Since(began), "Do is never charged")
			w := newStopwatch(t, s)
			assert.InDelta(t, want[0], w.all("HLEN h"), 0.001)
			require.NoError(t, s.Evict("h"))
			assert.InDelta(t, want[1], w.all("HLEN h"), 0.002, "a reload's time includes the round trip")
		}, server.WithLatency(latency))
	}
}

func TestLatencyByValueSize(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		w := newStopwatch(t, s)
		for kib, article := range map[int]float64{1: 1.0, 10: 1.2, 100: 1.6, 400: 2.2, 1024: 3.3, 9 * 1024: 23.8} {
			preset(t, s, "SET", "k", make([]byte, kib*limits.KiB))
			likeArticle(t, article, w.all("GET k"), kib)
		}
	}, fullLatency)
}

func TestLatencyByCollectionSize(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		w := newStopwatch(t, s)
		for _, article := range []struct {
			size                          int
			hgetall, hmget, hscan, lrange float64
		}{{1_000, 2.8, 1.2, 1.6, 0}, {10_000, 13, 1.2, 2.8, 8.5}, {100_000, 109, 1.1, 18, 66}, {200_000, 217, 1.2, 40, 0}} {
			size := article.size
			require.NoError(t, s.Fill("h", server.Shape{Count: size}))
			require.NoError(t, s.Fill("l", server.Shape{Type: "list", Count: size}))
			likeArticle(t, article.hgetall, w.all("HGETALL h"), "HGETALL", size)
			likeArticle(t, article.hmget, w.all("HMGET h f0 f1 f2 f3 f4 f5 f6 f7 f8 f9"), "HMGET", size)
			likeArticle(t, article.hscan, w.all("HSCAN h 0 COUNT 100"), "HSCAN", size)
			assert.Less(t, w.all("LRANGE l -100 -1"), 3.0)
			if article.lrange > 0 {
				likeArticle(t, article.lrange, w.all("LRANGE l 0 -1"), "LRANGE", size)
			}
		}
	}, fullLatency)
	page := upstash.RoundTrip + upstash.Work{Scanned: 1_000_000}.Time()
	likeArticle(t, 276, page.Seconds()*1000, "HSCAN of a million")
}

// readInCrowd has 20 clients read k, and returns the time of each read.
func readInCrowd(t *testing.T, s *server.Server, reads int) []float64 {
	times := make([]float64, reads)
	var clients sync.WaitGroup
	for share := range slices.Chunk(times, reads/20) {
		w := newStopwatch(t, s)
		clients.Go(func() {
			for i := range share {
				share[i] = w.all("GET k")
			}
		})
	}
	clients.Wait()
	return times
}

func TestClientsShareOneLink(t *testing.T) {
	for size, article := range map[int]struct{ total, median float64 }{limits.KiB: {79, 1.2}, limits.MiB: {1542, 27}} {
		if size == limits.MiB && testing.Short() {
			continue // it moves a gigabyte
		}
		inBubble(t, func(t *testing.T, s *server.Server) {
			preset(t, s, "SET", "k", make([]byte, size))
			began := time.Now()
			times := readInCrowd(t, s, 1000)
			likeArticle(t, article.total, msSince(began), size)
			slices.Sort(times)
			likeArticle(t, article.median, times[500], size)
		}, fullLatency)
	}
}

func TestASmallReplyOvertakesBigOnes(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		preset(t, s, "SET", "k", make([]byte, limits.MiB))
		var crowd sync.WaitGroup
		crowd.Go(func() { readInCrowd(t, s, 40) })
		time.Sleep(10 * time.Millisecond)
		assert.Less(t, newStopwatch(t, s).all("GET other"), 1.5)
		crowd.Wait()
	}, fullLatency)
}

func TestAPipelinePaysOneRoundTrip(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		w := newStopwatch(t, s)
		assert.InDelta(t, 1, w.all(slices.Repeat([]string{"GET k"}, 100)...), 0.01)
		assert.InDelta(t, 1, w.all("MULTI", "SET k v", "GET k", "EXEC"), 0.01)

		preset(t, s, "SET", "k", make([]byte, 100*limits.KiB))
		one := w.all("GET k") - 1
		assert.InDelta(t, 1+50*one, w.all(slices.Repeat([]string{"GET k"}, 50)...), 0.01)
	}, fullLatency)
}

func TestARESTPipelinePaysOneRoundTrip(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		began := time.Now()
		assert.Regexp(t, "^200 ", ask(t, s, "POST /pipeline", `[`+strings.Repeat(`["GET","k"],`, 99)+`["GET","k"]]`))
		assert.InDelta(t, 1, msSince(began), 0.01)
	}, fullLatency)
}

func TestTheLatencyOfALongPipeline(t *testing.T) {
	if testing.Short() {
		t.Skip("sends 100,000 commands")
	}
	inBubble(t, func(t *testing.T, s *server.Server) {
		likeArticle(t, 9400, newStopwatch(t, s).all(slices.Repeat([]string{"GET k"}, 100_000)...))
	}, fullLatency)
}

func TestCommandsWaitForThePlansRate(t *testing.T) {
	plan := limits.PayAsYouGo()
	plan.CommandsPerSecond = 2
	inBubble(t, func(t *testing.T, s *server.Server) {
		w := newStopwatch(t, s)
		assert.InDelta(t, 1, w.all("GET k", "GET k"), 0.01, "a second's worth is free")
		assert.InDeltaSlice(t, []float64{499, 1000}, w.each("GET k", "GET k"), 1.01)
	}, fullLatency, server.WithPlan(plan))
}

func TestAWaitIsChargedOnceAndMakesNothingFree(t *testing.T) {
	const reload = 4.2 - 1
	for name, clock := range map[string]server.Option{
		"running clock": fullLatency, "manual clock": server.WithManualClock(time.Unix(1e9, 0)),
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, s *server.Server) {
				require.NoError(t, s.Fill("h", server.Shape{Count: 10_000}))
				w := newStopwatch(t, s)
				hot := w.all("HGETALL h")
				for _, pipeline := range [][]string{{"HGETALL h"}, {"HLEN h", "HGETALL h"}} {
					require.NoError(t, s.Evict("h"))
					assert.InDelta(t, reload+hot, w.all(pipeline...), 0.01, pipeline)
				}

				time.AfterFunc(time.Second, func() { preset(t, s, "RPUSH", "jobs", "job") })
				assert.InDelta(t, 1000+hot, w.all("BLPOP jobs 0", "HGETALL h"), 0.01)
				assert.InDelta(t, hot, w.all("HGETALL h"), 0.01)

				page := w.all("HSCAN h 0") - 1
				time.AfterFunc(time.Second, func() { preset(t, s, "RPUSH", "jobs", "job") })
				times := w.each("HSCAN h 0", "HSCAN h 0", "HSCAN h 0", "HSCAN h 0", "BLPOP jobs 0")
				assert.InDelta(t, 4*page, times[3], 0.01, "replies before a wait are not sent before their time")
			}, fullLatency, clock)
		})
	}
}
