// Package user uses the public packages as a test would.
package user

import (
	"time"

	"github.com/fakestash/fakestash/server"
	"github.com/fakestash/fakestash/server/miniredis"
)

func Use(t server.TB, m *miniredis.Miniredis) {
	s := server.RunT(t, server.WithLatency(server.LatencyOff))
	s.On("GET", "*").Once().Fail("ERR no").Remove()
	s.HoldLoad("k").Release()
	s.Record().Stop()
	s.FastForward(time.Second)
	s.AssertClean(t)
	m.FastForward(time.Second)
	t.Errorf("%v", []any{s.Addr(), s.Now(), s.Plan(), s.Usage(), s.Report(), s.Token(), m.Addr(), m.Keys(), m.CommandCount()})
}
