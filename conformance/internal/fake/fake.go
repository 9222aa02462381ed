// Package fake starts the fakestash servers that the cases and comparisons test.
package fake

import (
	"context"
	"time"

	"github.com/fakestash/fakestash/conformance/internal/wire"
	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

// Server is a fakestash without modelled delays.
type Server struct{ *server.Server }

// Start returns a server on a plan, with a running clock.
func Start(plan limits.Plan) (Server, error) {
	s, err := server.Start(server.WithLatency(server.LatencyOff), server.WithPlan(plan))
	return Server{s}, err
}

// StartRepeatable returns a server whose replies depend only on its commands and the seed.
func StartRepeatable(seed uint64, options ...server.Option) (Server, error) {
	start := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	options = append(options, server.WithLatency(server.LatencyOff), server.WithManualClock(start), server.WithSeed(seed))
	s, err := server.Start(options...)
	return Server{s}, err
}

// Connect opens a connection in memory, in protocol 2 or 3.
func (s Server) Connect(protocol int) (*wire.Client, error) {
	conn, err := s.Dial(context.Background(), "tcp", "")
	if err != nil {
		return nil, err
	}
	return wire.NewClient(conn, protocol)
}
