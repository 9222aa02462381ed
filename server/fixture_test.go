package server_test

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
)

// inBubble runs a test on a server inside a synctest bubble.
func inBubble(t *testing.T, test func(*testing.T, *server.Server), options ...server.Option) {
	synctest.Test(t, func(t *testing.T) { test(t, server.RunT(t, options...)) })
}

// preset runs a command that must succeed.
func preset(t *testing.T, s *server.Server, args ...any) {
	t.Helper()
	_, err := s.Do(args...)
	require.NoError(t, err)
}

// ask sends a request such as "POST /pipeline" in memory with the full token, and
// returns the status and the body, or "closed".
func ask(t *testing.T, s *server.Server, request, body string) string {
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(t.Context(), method, "http://fakestash"+path, strings.NewReader(body))
	require.NoError(t, err)
	if !strings.Contains(path, "_token=") {
		r.Header.Set("Authorization", "Bearer "+s.Token())
	}
	response, err := s.HTTPClient().Do(r)
	if err != nil {
		return "closed"
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return strconv.Itoa(response.StatusCode) + " " + strings.TrimSpace(string(text))
}

// misuse returns what the methods of a new server reported during use.
func misuse(t *testing.T, use func(*server.Server), options ...server.Option) error {
	s, err := server.Start(options...)
	require.NoError(t, err)
	use(s)
	return s.Close()
}

// errorLog is a [server.T] that keeps what it is told.
type errorLog []string

func (*errorLog) Helper() {}

func (l *errorLog) Errorf(format string, args ...any) { *l = append(*l, fmt.Sprintf(format, args...)) }
