//go:build ci

package clients

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// serve builds the binary, runs it until the test ends, and returns its REDIS_URL.
func serve(t *testing.T) string {
	binary := filepath.Join(t.TempDir(), "fakestash.exe")
	out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "github.com/fakestash/fakestash/cmd/fakestash").CombinedOutput()
	require.NoError(t, err, "%s", out)
	cmd := exec.CommandContext(t.Context(), binary, "serve", "--addr", "0", "--http-addr", "0", "--token", "secret")
	cmd.Env = []string{"TMPDIR=" + t.TempDir()}
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	return strings.TrimSpace(strings.TrimPrefix(line, "REDIS_URL="))
}

func TestRedisCLI(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("redis-cli"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs redis-cli on PATH")
	}
	url := serve(t)
	cli := func(input string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), "redis-cli", append([]string{"-u", url}, args...)...)
		cmd.Stdin = strings.NewReader(input)
		out, err := cmd.Output()
		require.NoError(t, err, "%s", out)
		return strings.TrimSpace(string(out))
	}
	assert.Equal(t, "1", cli("", "HSET", "hash", "field", "a value"))
	assert.Equal(t, `1# "field" => "a value"`, cli("", "-3", "--no-raw", "HGETALL", "hash"))
	assert.Equal(t, "OK\nQUEUED\n1", cli("MULTI\nINCR n\nEXEC\n"))
	assert.Contains(t, cli(strings.Repeat("RPUSH list item\r\n", 5000), "--pipe"), "errors: 0, replies: 5000")
	assert.ElementsMatch(t, []string{"hash", "n", "list"}, strings.Fields(cli("", "--scan")))
}
