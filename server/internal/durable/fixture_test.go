package durable

import (
	"bytes"
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server/internal/db"
	"github.com/fakestash/fakestash/server/internal/session"
)

// client is one client of a server on a data directory.
type client struct {
	*session.Session
	*Directory
	service *session.Service
	t       testing.TB
}

func open(t testing.TB, path string, plan limits.Plan) *client {
	d, err := Open(path)
	require.NoError(t, err)
	service := session.NewService(
		session.Config{Token: "t", ReadOnlyToken: "r", Eviction: true, Latency: session.LatencyOff}, plan,
		db.Config{Clock: db.ManualClock(time.Unix(1e9, 0)), Spill: d.Spill, ReadSaved: d.Read})
	settings, err := d.Recover(service.DB)
	require.NoError(t, err)
	service.DB.ResumeClock(settings[db.ClockSetting])
	d.Start()
	s, err := service.Open(session.Origin{User: service.Users.Default()})
	require.NoError(t, err)
	return &client{s, d, service, t}
}

// close takes no parting checkpoint, so that the next opening replays the log.
func (c *client) close() {
	c.Session.Close()
	require.NoError(c.t, c.db.Close())
	require.NoError(c.t, c.Directory.Close())
}

func (c *client) try(command string) error {
	c.Out.Reset()
	return c.Run(bytes.Fields([]byte(command)))
}

func (c *client) must(command string) string {
	c.t.Helper()
	require.NoError(c.t, c.try(command))
	return string(c.Out.Bytes())
}

// pausing is a context that stops its checkpoint when it is first asked, which is after the cut.
type pausing struct {
	context.Context
	paused chan struct{}
	resume chan error
	err    error
}

func (p *pausing) Err() error {
	if p.paused != nil {
		close(p.paused)
		p.paused, p.err = nil, <-p.resume
	}
	return p.err
}

// beginCheckpoint returns after the cut. finish lets the checkpoint go on, or fail with an error.
func (c *client) beginCheckpoint() (finish func(fail error) error) {
	paused, done := make(chan struct{}), make(chan error)
	ctx := &pausing{Context: context.Background(), paused: paused, resume: make(chan error)}
	go func() {
		err := errBusy
		for err == errBusy { //nolint:errorlint // it is never wrapped
			err = c.checkpoint(ctx)
		}
		done <- err
	}()
	<-paused
	return func(fail error) error {
		ctx.resume <- fail
		return <-done
	}
}
