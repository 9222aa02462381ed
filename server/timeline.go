package server

import (
	"time"

	"github.com/fakestash/fakestash/server/internal/session"
	"github.com/fakestash/fakestash/server/internal/trace"
)

// Recording is a record of who ran and who waited.
type Recording struct {
	service  *session.Service
	recorder *trace.Recorder
}

// Record starts a recording, which includes the stalls that are under way. It takes
// bounded memory however long it runs, and slows commands a little until it is stopped.
func (s *Server) Record() *Recording { return &Recording{s.service, s.service.Record()} }

// Timeline returns what has been recorded, spans in progress included. It also works after Stop.
func (r *Recording) Timeline() Timeline { return r.Since(0) }

// Since is Timeline without the spans that ended before from. Given the Length of
// an earlier Timeline, it returns the spans that are new or have changed.
func (r *Recording) Since(from time.Duration) Timeline { return timelineOf(r.recorder.Since(from)) }

// Stop ends the recording. A second call does nothing.
func (r *Recording) Stop() { r.service.StopRecording(r.recorder) }
