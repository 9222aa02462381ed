package rest

import (
	"errors"
	"net/http"

	"github.com/fakestash/fakestash/internal/upstash"
	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server/internal/db"
	"github.com/fakestash/fakestash/server/internal/session"
)

// tooLarge marks the refusal of a command's own size. That of its reply has the
// same text, and another status.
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
	switch refusal, ok := errors.AsType[*upstash.Error](err); {
	case ok && refusal.Limit == limits.RequestSize:
		return http.StatusOK
	case ok && (refusal.Limit == limits.Bandwidth || refusal.Limit == limits.DataSize && plan.Fixed):
		return http.StatusForbidden
	case errors.Is(err, db.ErrClosed):
		return http.StatusServiceUnavailable
	}
	return http.StatusBadRequest
}
