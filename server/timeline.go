package server

import (
	"time"
)

// Recording is a record of who ran and who waited.
type Recording struct {
	since func(time.Duration) Timeline
	stop  func()
}

// Record starts a recording, which includes the stalls that are under way. It takes
// bounded memory however long it runs, and slows commands a little until it is stopped.
func (s *Server) Record() *Recording {
	service := core(s).service
	recorder := service.Record()
	return &Recording{
		since: func(from time.Duration) Timeline { return timelineOf(recorder.Since(from)) },
		stop:  func() { service.StopRecording(recorder) },
	}
}

// Timeline returns what has been recorded, spans in progress included. It also works after Stop.
func (r *Recording) Timeline() Timeline { return r.Since(0) }

// Since is Timeline without the spans that ended before from. Given the Length of
// an earlier Timeline, it returns the spans that are new or have changed.
func (r *Recording) Since(from time.Duration) Timeline { return r.since(from) }

// Stop ends the recording. A second call does nothing.
func (r *Recording) Stop() { r.stop() }
