package main

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// ask sends a request as a client in another container would, and returns the body of a 200.
func ask(t *testing.T, url, token, body string) string {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	request.Host = "fakestash:8079"
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, "%s", answer)
	return string(answer)
}

func TestPrivateServerWithAManualClock(t *testing.T) {
	t.Parallel()
	cmd := newUser(t, "FAKESTASH_TOKEN=mine").command("private", "--clock", "manual")
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	p := start(t, cmd)
	var g greeting
	require.NoError(t, json.Unmarshal([]byte(p.line()), &g))
	assert.NotEqual(t, "mine", g.Token)
	assert.Equal(t, []string{"FAKESTASH_TOKEN"}, g.Unset)

	assert.Equal(t, "+OK", send(g.Set[redisURL], "SET k v EX 60"))
	ask(t, g.URL+"/_fakestash/fast-forward", g.Token, `{"ms": 59999}`)
	assert.Equal(t, ":1", send(g.Set[redisURL], "PTTL k"))

	require.NoError(t, stdin.Close())
	assert.Zero(t, p.finish())
}

// No image is built: this runs the Dockerfile's command in its environment, on free ports.
func TestDockerfileServesWithAHealthCheck(t *testing.T) {
	t.Parallel()
	dockerfile, err := os.ReadFile("../../Dockerfile")
	require.NoError(t, err)
	find := func(pattern string) [][]string {
		found := regexp.MustCompile("(?m)"+pattern).FindAllStringSubmatch(string(dockerfile), -1)
		require.NotEmpty(t, found, pattern)
		return found
	}
	u := newUser(t, "FAKESTASH_TOKEN=example_token")
	for _, match := range find(`^ENV (\w+=.*):(\d+)$`) {
		find(`^EXPOSE .*\b` + match[2] + `\b`)
		u = u.with(match[1] + ":0")
	}
	var args []string
	require.NoError(t, json.Unmarshal([]byte(find(`^CMD (.*)`)[0][1]), &args))
	p := start(t, u.command(args...))
	env := p.variables()

	assert.Equal(t, 2, strings.Count(p.notes(), "open to the network"))
	assert.JSONEq(t, `{"status": "ok"}`, ask(t, env[restURL]+find(`^HEALTHCHECK .*\}(/.*)"$`)[0][1], "", ""))
	assert.JSONEq(t, `{"result": "PONG"}`, ask(t, env[kvURL], "example_token", `["PING"]`))
	assert.Equal(t, "example_token", env[kvToken])
}
