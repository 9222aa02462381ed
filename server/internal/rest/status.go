package rest

import (
	"errors"
	"net/http"

	"github.com/fakestash/fakestash/internal/upstash"
	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server/internal/db"
	"github.com/fakestash/fakestash/server/internal/session"
)

// tooLarge marks the error of a command that is over the size limit. A reply that is
// over the limit gives the same text, but Upstash sends it with another status.
type tooLarge struct{ error }

// endsRequest reports whether a command's error ends a whole pipeline.
func endsRequest(err error) bool {
	if err == nil {
		return false
	}
	_, whole := errors.AsType[*session.StatusError](err)
	return whole || errors.Is(err, session.ErrDrop) || errors.Is(err, db.ErrClosed)
}

// status returns the HTTP status of a request whose whole answer is err.
func status(err error, plan *limits.Plan) int {
	if given, ok := errors.AsType[*session.StatusError](err); ok {
		return given.Status
	}
	if _, ok := errors.AsType[tooLarge](err); ok {
		return http.StatusRequestEntityTooLarge
	}
	refusal, ok := errors.AsType[*upstash.Error](err)
	switch {
	case ok && refusal.Limit == limits.RequestSize:
		return http.StatusOK
	case ok && (refusal.Limit == limits.Bandwidth || refusal.Limit == limits.DataSize && plan.Fixed):
		return http.StatusForbidden
	case errors.Is(err, db.ErrClosed):
		return http.StatusServiceUnavailable
	}
	return http.StatusBadRequest
}
