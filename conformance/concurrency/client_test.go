package concurrency

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/conformance/internal/fake"
	"github.com/fakestash/fakestash/conformance/internal/wire"
	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

// scaled returns an amount of work, or less of it under -short.
func scaled(n int) int {
	if testing.Short() {
		return n / 4
	}
	return n
}

// start returns a server whose memory holds so many bytes; 0 is no limit.
func start(t *testing.T, memory int64, options ...server.Option) fake.Server {
	plan := limits.PayAsYouGo()
	plan.Memory, plan.ScriptTime = memory, 0
	return fake.Server{Server: server.RunT(t, append(options, server.WithPlan(plan), server.WithLatency(server.LatencyOff))...)}
}

func connect(t *testing.T, s fake.Server) *wire.Client {
	c, err := s.Connect(2)
	require.NoError(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

// do returns a command's reply as text. A reply that never comes fails the test
// and ends the goroutine, so a deadlock is reported and does not hang the run.
func do(t *testing.T, c *wire.Client, args ...string) string {
	reply, err := c.Do(args...)
	if !assert.NoError(t, err, args) {
		runtime.Goexit()
	}
	return show(reply)
}

func show(v wire.Value) string {
	switch v.Kind {
	case wire.Nil, wire.NilArray:
		return "nil"
	case wire.Error:
		return "error"
	case wire.Array:
		items := make([]string, len(v.Items))
		for i, item := range v.Items {
			items[i] = show(item)
		}
		return fmt.Sprint(items)
	}
	return v.Text
}

// repeat calls each function over and over, until stop is called.
func repeat(work ...func()) (stop func()) {
	var running sync.WaitGroup
	done := make(chan struct{})
	for _, step := range work {
		running.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
					step()
					runtime.Gosched()
				}
			}
		})
	}
	return func() {
		close(done)
		running.Wait()
	}
}

// evictor returns a function that moves one of the keys to disk.
func evictor(t *testing.T, s fake.Server, keys ...string) func() {
	return func() {
		if err := s.Evict(keys[rand.IntN(len(keys))]); !errors.Is(err, server.ErrNoKey) {
			assert.NoError(t, err)
		}
	}
}
