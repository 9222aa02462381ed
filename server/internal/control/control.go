// Package control carries the control API over HTTP: it checks the token, finds
// the endpoint, reads its JSON strictly, and writes the answer or the cause of a
// refusal. What each endpoint does is the server's, and the same as from Go.
package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/fakestash/fakestash/server/internal/acl"
	"github.com/fakestash/fakestash/server/internal/db"
	"github.com/fakestash/fakestash/server/internal/rest"
	"github.com/fakestash/fakestash/server/internal/session"
)

const (
	prefix      = "/_fakestash"
	maxBody     = 1 << 20
	bodyTimeout = 10 * time.Second
)

// Call is what an endpoint knows of its request, beyond the body.
type Call struct {
	Context context.Context // ends when the client leaves
	ID      string          // what stood for {id} in the path
}

// Endpoint answers one method on one path. An error gives status 400, unless it
// comes from [Errorf]. The answer is any value that encodes as JSON; nil is {}.
type Endpoint func(call Call, body []byte) (any, error)

// None is the body of a request that needs none.
type None struct{}

// Takes makes an Endpoint whose body is a Body: a map, or a struct whose fields
// have json tags. A field is required unless its tag says omitempty.
func Takes[Body any](answer func(Call, Body) (any, error)) Endpoint {
	return func(call Call, text []byte) (any, error) {
		var body Body
		if err := decode(text, &body); err != nil {
			return nil, err
		}
		return answer(call, body)
	}
}

// Errorf returns an error that is answered with the given status.
func Errorf(status int, format string, args ...any) error {
	return &session.StatusError{Status: status, Text: fmt.Sprintf(format, args...)}
}

// Methods holds the endpoints of one path.
type Methods map[string]Endpoint

// Handler serves the paths below /_fakestash/, such as "evict" or "faults/{id}".
type Handler struct {
	Users *acl.Users
	Paths map[string]Methods
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := h.answer(w, r)
	status := http.StatusOK
	if err != nil {
		status = statusOf(err)
		answer = map[string]string{"error": err.Error()}
	} else if answer == nil {
		answer = None{}
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // fails only if the client has left
}

func statusOf(err error) int {
	if given, ok := errors.AsType[*session.StatusError](err); ok {
		return given.Status
	}
	if errors.Is(err, db.ErrClosed) {
		return http.StatusServiceUnavailable
	}
	return http.StatusBadRequest
}

func (h *Handler) answer(w http.ResponseWriter, r *http.Request) (any, error) {
	// The deadline also binds net/http's wait for the body of a refused request.
	// Setting it fails only if the client has left.
	conn := http.NewResponseController(w)
	_ = conn.SetReadDeadline(time.Now().Add(bodyTimeout))
	if err := h.authorize(r); err != nil {
		return nil, err
	}
	endpoint, id, err := h.find(w, r)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the body: %w", err)
	}
	if len(body) > maxBody {
		return nil, Errorf(http.StatusRequestEntityTooLarge, "the body is over %d bytes", maxBody)
	}
	_ = conn.SetReadDeadline(time.Time{})
	return endpoint(Call{r.Context(), id}, body)
}

func (h *Handler) authorize(r *http.Request) error {
	user, ok := h.Users.ByToken(rest.Token(r))
	switch {
	case !ok:
		return Errorf(http.StatusUnauthorized, "the token is missing or wrong: send the REST token as `Authorization: Bearer TOKEN`")
	case user != h.Users.Default():
		return Errorf(http.StatusForbidden, "the control API needs the full token, not the read-only one or an ACL user's")
	}
	return nil
}

func (h *Handler) find(w http.ResponseWriter, r *http.Request) (_ Endpoint, id string, _ error) {
	path, id, _ := strings.Cut(strings.Trim(strings.TrimPrefix(r.URL.Path, prefix), "/"), "/")
	if id != "" {
		path += "/{id}"
	}
	methods := h.Paths[strings.ToLower(path)]
	if methods == nil {
		return nil, "", Errorf(http.StatusNotFound, "unknown path %.128q: below %s/ there are %s", r.URL.Path, prefix, names(h.Paths))
	}
	endpoint := methods[r.Method]
	if endpoint == nil {
		w.Header().Set("Allow", names(methods))
		return nil, "", Errorf(http.StatusMethodNotAllowed, "%s/%s takes %s, not %.16s", prefix, path, names(methods), r.Method)
	}
	return endpoint, id, nil
}

func names[V any](m map[string]V) string { return strings.Join(slices.Sorted(maps.Keys(m)), ", ") }
