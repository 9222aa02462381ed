package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
)

func TestReportFindsTheServer(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	env := u.startServe("--limit", "request-size=100").variables()
	require.Contains(t, send(env[redisURL], `SET "\x1b[2Jkey" `+strings.Repeat("x", 200)), "-ERR max request size")

	for name, got := range map[string]outcome{
		"flags":      newUser(t).run("report", "--http-addr", env[restURL], "--token", env[restToken]),
		"variables":  newUser(t, restURL+"="+env[restURL], restToken+"="+env[restToken]).run("report"),
		"kept token": u.with("FAKESTASH_HTTP_ADDR=" + env[restURL]).run("report"),
	} {
		assert.Contains(t, got.stdout, "limit-hit", "%s: %s", name, got.stderr)
		assert.NotContains(t, got.stdout, "\x1b")
	}

	var report server.Report
	require.NoError(t, json.Unmarshal([]byte(u.run("report", "--json", "--url", env[restURL]).stdout), &report))
	assert.Len(t, report.Findings, 1)
	assert.Contains(t, u.run("report", "--url", env[restURL], "--token", "wrong").stderr, "refused the token")
}

func TestReportKeepsInheritedTokensOnThisMachine(t *testing.T) {
	t.Setenv(restURL, "https://db.example.invalid")
	t.Setenv(restToken, "production")
	t.Setenv("FAKESTASH_HTTP_ADDR", "localhost.example.invalid:8079")
	t.Setenv("FAKESTASH_TOKEN", "local")
	addr, token, err := new(reportCommand).locate()
	require.NoError(t, err)
	assert.Equal(t, "127.0.0.1:8079", addr.String())
	assert.Equal(t, "local", token)

	_, _, err = (&reportCommand{HTTPAddr: address{"db.example.invalid", "8079"}}).locate()
	assert.ErrorContains(t, err, "--token")
}

func TestReportFollowsNoRedirect(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer other.Close()
	first := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusFound))
	defer first.Close()
	got := newUser(t).run("report", "--url", first.URL, "--token", "t")
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.stderr, "no report")
}
