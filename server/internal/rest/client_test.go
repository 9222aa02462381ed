package rest_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

// client sends requests to a server in memory.
type client struct {
	*server.Server
	t      *testing.T
	header http.Header
}

func start(t *testing.T, options ...server.Option) client {
	s := server.RunT(t, options...)
	return client{s, t, http.Header{"Authorization": {"Bearer " + s.Token()}}}
}

func limited(change func(*limits.Plan)) server.Option {
	plan := limits.PayAsYouGo()
	change(&plan)
	return server.WithPlan(plan)
}

// with returns a client that sends a header, spelt exactly as given.
func (c client) with(name, value string) client {
	c.header = c.header.Clone()
	c.header[name] = []string{value}
	return c
}

// open sends a request such as "GET /get/key", whose target goes out exactly as given.
func (c client) open(line string, body io.Reader) (*http.Response, error) {
	method, target, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(c.t.Context(), method, "http://fakestash", body)
	require.NoError(c.t, err)
	request.Header, request.URL.Opaque = c.header, "//fakestash"+target
	return c.HTTPClient().Do(request)
}

type answer struct {
	status int
	header http.Header
	body   string
}

func (c client) upload(line string, body io.Reader) answer {
	c.t.Helper()
	response, err := c.open(line, body)
	require.NoError(c.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	return answer{response.StatusCode, response.Header, string(text)}
}

func (c client) send(line, body string) answer {
	c.t.Helper()
	return c.upload(line, strings.NewReader(body))
}

// ok checks that a request gets status 200 and exactly the given body.
func (c client) ok(line, body, want string) {
	c.t.Helper()
	got := c.send(line, body)
	assert.Equal(c.t, http.StatusOK, got.status, "%s %.80s", line, body)
	assert.Equal(c.t, want, got.body, "%s %.80s", line, body)
}

// fails checks that a request gets a status, and one error that starts with the given JSON text.
func (c client) fails(line, body string, status int, start string) {
	c.t.Helper()
	got := c.send(line, body)
	assert.Equal(c.t, status, got.status, "%s %.80s", line, body)
	assert.True(c.t, strings.HasPrefix(got.body, `{"error":"`+start), "%s %.80s gave %.300s", line, body, got.body)
}

func (c client) do(args ...any) any {
	c.t.Helper()
	reply, err := c.Do(args...)
	require.NoError(c.t, err)
	return reply
}
