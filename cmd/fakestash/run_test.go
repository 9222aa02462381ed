package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRunHidesEveryOtherServer(t *testing.T) {
	t.Parallel()
	u := newUser(t, "KEPT=yes")
	for _, name := range []string{
		redisURL, restURL, restToken, "UPSTASH_REDIS_PASSWORD", "KV_URL", "KV_REST_API_URL", "KV_REST_API_TOKEN",
		"KV_REST_API_READ_ONLY_TOKEN", "STORAGE_KV_REST_API_URL", "CACHE_REDIS_URL",
		"FAKESTASH_ADDR", "FAKESTASH_HTTP_ADDR", "FAKESTASH_TOKEN", "FAKESTASH_READ_ONLY_TOKEN", "FAKESTASH_DATA_DIR",
	} {
		u = u.with(name + "=in production")
	}
	got := u.run("run", "--", self, "print-env")
	require.Zero(t, got.status, got.stderr)
	assert.NotContains(t, got.stdout, "production")
	assert.Contains(t, got.stderr, "/_fakestash/")
	left, err := os.ReadDir(u.home)
	require.NoError(t, err)
	assert.Empty(t, left, "no data directory, kept token or temporary file")

	env := parseEnv(got.stdout)
	assert.Equal(t, "yes", env["KEPT"])
	assert.Contains(t, env[redisURL], "@127.0.0.1:")
	assert.Equal(t, env[redisURL], env["KV_URL"])
	assert.Equal(t, env[restURL], env["STORAGE_KV_REST_API_URL"])
	assert.NotEqual(t, env[restToken], parseEnv(u.run("run", self, "print-env").stdout)[restToken])
}

func TestRunPassesArgumentsUntouched(t *testing.T) {
	t.Parallel()
	args := []string{"--strict", "--", "", "a,b", "-h", "\xff"}
	for _, prefix := range [][]string{{"run", "--", self, "print-args"}, {"run", self, "print-args"}} {
		assert.Equal(t, fmt.Sprintf("%q", args), newUser(t).run(append(prefix, args...)...).stdout)
	}
}

func TestRunWithoutACommand(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	assert.Equal(t, notFound, u.run("run", "--", "no-such-command").status)
	assert.Equal(t, notFound, u.run("run", "--", "./no-such-file").status)
	assert.Contains(t, u.run("run", "--").stderr, "give a command")
}

func TestTrustAddsToWhatWasTrusted(t *testing.T) {
	dir := t.TempDir()
	ours, theirs := filepath.Join(dir, "ours"), filepath.Join(dir, "theirs")
	require.NoError(t, os.WriteFile(ours, []byte("ours\n"), 0o600))
	require.NoError(t, os.WriteFile(theirs, []byte("theirs\n"), 0o600))
	t.Setenv("NODE_EXTRA_CA_CERTS", theirs)
	env, err := trust(ours, dir)
	require.NoError(t, err)
	bundle, err := os.ReadFile(parseEnv(strings.Join(env, "\n"))["NODE_EXTRA_CA_CERTS"])
	require.NoError(t, err)
	assert.Equal(t, "ours\ntheirs\n", string(bundle))
}
