package server_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
)

func namedPeer(t *testing.T, s *server.Server, name string) *peer {
	p := newPeer(t, s)
	require.Equal(t, "OK", p.do("CLIENT SETNAME "+name))
	return p
}

// stalls describes the longest stall of each lane.
func stalls(timeline server.Timeline) map[string]string {
	described := map[string]string{}
	for _, lane := range timeline.Lanes {
		described[lane.Name] = "none"
		if s := lane.LongestStall(); s.Stalled() {
			text := fmt.Sprintln(s.Command, s.Key, s.State, s.Duration(), s.Lock, s.Tag, s.Behind, s.BehindCommand)
			described[lane.Name] = strings.Join(strings.Fields(text), " ")
		}
	}
	return described
}

func TestTimelineShowsWhoWaitsBehindWhom(t *testing.T) {
	const flagged = `"#!lua flags=allow-key-locking\n`
	for name, c := range map[string]struct {
		first, second string
		want          [2]string
		other         string
	}{
		"a reload": {
			"HLEN big", "HSET big g w",
			[2]string{"HLEN big reloading 3s", "HSET big waiting 2s reload first HLEN"}, "none",
		},
		"the global lock": {
			`EVAL "return redis.call('HLEN', 'big')" 0`, "GET small",
			[2]string{"EVAL big reloading 3s global", "GET small waiting 2s global first EVAL"},
			"GET other waiting 1s global first EVAL",
		},
		"a tag": {
			"EVAL " + flagged + `return redis.call('HLEN', 'big')" 1 {big}:a`, "GET {big}:b",
			[2]string{"EVAL big reloading 3s tag", "GET {big}:b waiting 2s tag big first EVAL"}, "none",
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, s *server.Server) {
				hold := heldHash(t, s)
				first, second, other := namedPeer(t, s, "first"), namedPeer(t, s, "second"), namedPeer(t, s, "other")
				recording := s.Record()
				first.send(c.first)
				time.Sleep(time.Second)
				second.send(c.second)
				time.Sleep(time.Second)
				other.send("GET other")
				time.Sleep(time.Second)

				want := map[string]string{"first": c.want[0], "second": c.want[1], "other": c.other}
				assert.Equal(t, want, stalls(recording.Timeline()))
				assert.True(t, recording.Timeline().Lanes[0].LongestStall().Open)
				hold.Release()
				time.Sleep(time.Second)
				assert.Equal(t, want, stalls(recording.Timeline()))
				assert.False(t, recording.Timeline().Lanes[0].LongestStall().Open)
			})
		})
	}
}

func TestTimelineIncludesAStallUnderWay(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		hold := heldHash(t, s)
		namedPeer(t, s, "worker").send("BLPOP jobs 0")
		synctest.Wait()
		namedPeer(t, s, "script").send(`EVAL "return redis.call('HLEN', 'big')" 0`)
		synctest.Wait()
		namedPeer(t, s, "reader").send("GET small")
		synctest.Wait()

		recording := s.Record()
		time.Sleep(time.Second)
		hold.Release()
		time.Sleep(time.Second)
		timeline := recording.Timeline()
		assert.Equal(t, map[string]string{
			"script": "EVAL big reloading 1s global", "reader": "GET waiting 1s global script EVAL", "worker": "none",
		}, stalls(timeline))
		assert.True(t, timeline.Lanes[0].LongestStall().Earlier)
		assert.Equal(t, []server.Span{{State: server.Blocked, End: 2 * time.Second, Open: true, Earlier: true, Command: "BLPOP"}}, timeline.Lanes[2].Spans)
	})
}

func TestTimelineKeepsAStallThroughBusyTraffic(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		hold := heldHash(t, s)
		recording := s.Record()
		busy := namedPeer(t, s, "busy").send("HLEN big")
		time.Sleep(time.Second)
		hold.Release()
		require.Equal(t, "1", busy.next())
		for range 2000 {
			busy.do("GET a", "BLPOP jobs 2")
		}
		timeline := recording.Timeline()
		assert.Equal(t, map[string]string{"busy": "HLEN big reloading 1s"}, stalls(timeline))
		spans := timeline.Lanes[0].Spans
		assert.Less(t, len(spans), 1000)
		for i := 1; i < len(spans); i++ {
			require.LessOrEqual(t, spans[i-1].End, spans[i].Start)
		}
	})
}

func TestTimelineMergesQuickCommands(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		p := newPeer(t, s)
		recording := s.Record()
		for range 10 {
			p.do("NOSUCH", "GET "+strings.Repeat("k", 300))
			time.Sleep(10 * time.Millisecond)
		}
		recording.Stop()
		p.do("GET late")
		time.Sleep(time.Second)

		timeline := recording.Timeline()
		assert.Equal(t, 100*time.Millisecond, timeline.Length)
		assert.Equal(t, []server.Span{
			{State: server.Running, End: 90 * time.Millisecond, Command: "GET", Key: strings.Repeat("k", 256), Commands: 20},
		}, timeline.Lanes[0].Spans)
		assert.Empty(t, recording.Since(timeline.Length).Lanes[0].Spans)
	})
}

func TestTimelineSharesLanesAmongRequests(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		recording := s.Record()
		for range 50 {
			require.Equal(t, `200 {"result":"OK"}`, ask(t, s, "GET /set/k/v/px/10", ""))
		}
		require.NoError(t, s.Evict("k"))
		time.Sleep(time.Second) // the reaper's work is no command either
		assert.Equal(t, map[string]string{"REST": "none"}, stalls(recording.Timeline()))
	})
}

func TestTimelineShowsAFreeClientBesideACrowd(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		hold := heldHash(t, s)
		recording := s.Record()
		const crowd = 300
		for range crowd {
			newPeer(t, s).send("HLEN big")
		}
		synctest.Wait()
		newPeer(t, s).do("GET free")
		lanes := recording.Timeline().Lanes
		require.Less(t, len(lanes), 100)
		assert.True(t, slices.ContainsFunc(lanes, func(l server.Lane) bool { return l.Spans[len(l.Spans)-1].Key == "free" }))

		hold.Release()
		synctest.Wait()
		timeline := recording.Timeline()
		commands := int(timeline.Omitted)
		for _, lane := range timeline.Lanes {
			for _, span := range lane.Spans {
				require.False(t, span.Open)
				commands += span.Commands
			}
		}
		assert.Equal(t, crowd+1, commands)
	})
}

func TestTimelineLabelsAModelledReload(t *testing.T) {
	for latency, want := range map[server.Latency]bool{server.LatencyStalls: true, server.LatencyOff: false} {
		inBubble(t, func(t *testing.T, s *server.Server) {
			require.NoError(t, s.Fill("big", server.Shape{Type: "set", Count: 1000}))
			require.NoError(t, s.Evict("big"))
			recording := s.Record()
			preset(t, s, "SCARD", "big")
			lane := recording.Timeline().Lanes[0]
			assert.Equal(t, "Go API", lane.Name)
			assert.Equal(t, server.Reloading, lane.LongestStall().State)
			assert.Equal(t, want, lane.LongestStall().Modelled)
		}, server.WithLatency(latency))
	}
}

func TestTimelineNamesAStalledClientAmongMany(t *testing.T) {
	for name, farewell := range map[string]string{"that have left": "QUIT", "that stay": "PING"} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, s *server.Server) {
				hold := heldHash(t, s)
				recording := s.Record()
				early := namedPeer(t, s, "early").send("HLEN big")
				time.Sleep(time.Second)
				hold.Release()
				early.next()
				early.do(farewell)
				for range 200 {
					newPeer(t, s).do(farewell)
				}
				require.NoError(t, s.Evict("big"))
				s.HoldLoad("big")
				namedPeer(t, s, "late").send("HLEN big")
				time.Sleep(time.Second)
				namedPeer(t, s, "last").send("HLEN big")
				time.Sleep(time.Second)

				found := stalls(recording.Timeline())
				assert.Less(t, len(found), 100)
				assert.Subset(t, found, map[string]string{
					"early": "HLEN big reloading 1s", "late": "HLEN big reloading 2s", "last": "HLEN big waiting 1s reload late HLEN",
				})
			})
		})
	}
}

func TestTimelineCutsANameBetweenCharacters(t *testing.T) {
	s := server.RunT(t)
	recording := s.Record()
	preset(t, s, "GET", strings.Repeat("€", 100))
	assert.Equal(t, strings.Repeat("€", 85), recording.Timeline().Lanes[0].Spans[0].Key)
}

// On the real clock, since a bubble's stands still between a command's start and its
// wait, and between its release and its end.
func TestNoOneRunsUnderAnothersGlobalLock(t *testing.T) {
	s := server.RunT(t, server.WithLatency(server.LatencyOff))
	preset(t, s, "HSET", "big", "f", "v")
	script := namedPeer(t, s, "script")
	recording := s.Record()
	ctx, stop := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	const crowd = 3
	for range crowd {
		readers.Go(func() {
			for ctx.Err() == nil {
				_, err := s.Do("INCR", "visits")
				assert.NoError(t, err)
			}
		})
	}
	for range 20 {
		require.NoError(t, s.Evict("big"))
		hold := s.HoldLoad("big")
		script.send(`EVAL "return redis.call('HLEN', 'big')" 0`)
		require.NoError(t, hold.AwaitWaiters(ctx, 1+crowd))
		time.Sleep(3 * time.Millisecond) // a shorter wait would merge into a run
		hold.Release()
		script.next()
	}
	stop()
	readers.Wait()

	var held, running []server.Span
	for _, lane := range recording.Timeline().Lanes {
		for _, span := range lane.Spans {
			if span.State == server.Reloading {
				held = append(held, span)
			} else if span.State == server.Running && lane.Name != "script" {
				running = append(running, span)
			}
		}
	}
	require.Len(t, held, 20)
	require.NotEmpty(t, running)
	for _, lock := range held {
		for _, run := range running {
			require.False(t, run.Start < lock.End && lock.Start < run.End, "%+v\nruns during\n%+v", run, lock)
		}
	}
}

// BenchmarkRecording shows what a recording adds to a pipelined command.
func BenchmarkRecording(b *testing.B) {
	const depth = 500
	var pipeline []byte
	for i := range depth {
		pipeline = fmt.Appendf(pipeline, "*3\r\n$3\r\nSET\r\n$7\r\nkey:%03d\r\n$1\r\nv\r\n", i)
	}
	for _, state := range []string{"off", "on"} {
		b.Run(state, func(b *testing.B) {
			s := server.RunT(b)
			if state == "on" {
				defer s.Record().Stop()
			}
			conn, err := s.Dial(b.Context(), "", "")
			require.NoError(b, err)
			replies := make([]byte, depth*len("+OK\r\n"))
			for range b.N / depth {
				_, err = conn.Write(pipeline)
				require.NoError(b, err)
				_, err = io.ReadFull(conn, replies)
				require.NoError(b, err)
			}
		})
	}
}
