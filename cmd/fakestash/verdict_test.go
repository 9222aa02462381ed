package main

import (
	"cmp"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
)

// sendOverREST posts to each path among the arguments, and swallows every error, as cache code does.
func sendOverREST() {
	for _, path := range os.Args[1:] {
		response, err := http.Post(os.Getenv(restURL)+"/"+path+"?_token="+os.Getenv(restToken), "", nil)
		if err == nil {
			_ = response.Body.Close()
		}
	}
}

const reset = "_fakestash/reset"

func TestVerdictOfARun(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		args   []string
		status int
		says   string
	}{
		"clean":              {[]string{"--strict", self, "send", "SET k v"}, 0, "no findings\n"},
		"not strict":         {[]string{self, "send", "KEYS *"}, 0, "1 finding"},
		"across resets":      {[]string{"--strict", self, "rest", "KEYS/a", reset, "GET/a", reset}, 1, "2 billed commands"},
		"a swallowed error":  {[]string{"--strict", self, "rest", "BLPOP/q/1"}, 1, "--allow unsupported:BLPOP\n"},
		"accepted":           {[]string{"--strict", "--allow", "keys:a,*", "--allow=unsupported:sort", self, "rest", "KEYS/a,b", "SORT/l"}, 0, "no findings, 2 accepted"},
		"partly accepted":    {[]string{"--strict", "--allow", "keys:a", self, "rest", "KEYS/a", "KEYS/b"}, 1, "1 finding, 1 accepted"},
		"only unknown":       {[]string{"--strict", "--allow", "unsupported", self, "send", "SORT l"}, 0, "1 accepted"},
		"unreached":          {[]string{"--strict", self, "rest", reset}, 1, "error: no command reached"},
		"unreached, lenient": {[]string{self, "rest"}, 0, "warning: no command reached"},
		"a bad rule":         {[]string{"--allow", "key", self, "rest"}, 2, "KIND is one of"},
		"a bad file":         {[]string{"--report", ".", self, "rest"}, 1, "--report"},
	} {
		got := newUser(t).run(append([]string{"run"}, c.args...)...)
		assert.Equal(t, c.status, got.status, name)
		assert.Contains(t, got.stderr, c.says, name)
	}
}

func TestRunSavesItsReport(t *testing.T) {
	t.Parallel()
	u := newUser(t, "FAKESTASH_ALLOW=keys:b")
	require.Equal(t, 1, u.run("run", "--strict", "--report", "out/report.json", self, "rest", "KEYS/a", "KEYS/b", reset).status)
	text, err := os.ReadFile(filepath.Join(u.home, "out/report.json"))
	require.NoError(t, err)
	var report server.Report
	require.NoError(t, json.Unmarshal(text, &report))
	require.Len(t, report.Findings, 1)
	assert.Equal(t, 1, report.Accepted)
	assert.Equal(t, "Go-http-client/1.1", report.Findings[0].First.Client)
}

func TestVerdictOfARunningServer(t *testing.T) {
	t.Parallel()
	s := server.RunT(t)
	send("redis://"+s.Addr(), "KEYS a")
	s.Reset()
	u := newUser(t, s.Env()...)
	for _, c := range []struct {
		args   []string
		status int
		says   string
	}{
		{nil, 0, "no findings\n"},
		{[]string{"--since", "start"}, 0, "1 finding"},
		{[]string{"--strict"}, 1, "--allow keys:a\n"},
		{[]string{"--strict", "--since", "reset"}, 0, "no findings\n"},
		{[]string{"--strict", "--allow", "keys:a", "--json"}, 0, `"accepted": 1`},
		{[]string{"--since", "noon"}, 2, "must be one of"},
	} {
		got := u.run(append([]string{"report"}, c.args...)...)
		assert.Equal(t, c.status, got.status, c.args)
		assert.Contains(t, cmp.Or(got.stdout, got.stderr), c.says, c.args)
	}
}
