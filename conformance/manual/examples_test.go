//go:build ci

package manual

import (
	"bufio"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	// A block whose first line is a comment with a file's name is that file.
	fileName = regexp.MustCompile(`^(?://|#) (\w[\w.]*\.\w+)\n`)
	// .ci/run runs the project's tests, and .ci/kits the release, Node and Python. Nothing runs Docker.
	notRunHere = regexp.MustCompile(`(?m)^(go test work|go run \./cmd/release|npm|npx|pip|pytest|python|docker|(.* )?node)\b.*\n`)
	serveLine  = regexp.MustCompile(`(?m)^fakestash serve\b.*\n`)
)

// fragment makes a test of a Go block that is not a file, with the names that the Go guide promises.
const fragment = `package app

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
	"github.com/fakestash/fakestash/server/miniredis"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

func Test_%s(t *testing.T) {
	s := server.RunT(t)
	client := redis.NewClient(&redis.Options{Addr: s.Addr()})
	defer client.Close()
	ctx := t.Context()
	_ = []any{ctx, synctest.Test, time.Now, limits.Free, miniredis.RunT, require.True}
	{
%s
	}
}
`

// TestExamples follows the README and then each guide from top to bottom, in one new Go module.
func TestExamples(t *testing.T) {
	checkout, err := filepath.Abs(root)
	require.NoError(t, err)
	guides, err := filepath.Glob(filepath.Join(checkout, "docs/guides/*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, guides)

	bin := t.TempDir()
	t.Setenv("GOBIN", bin)
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("FAKESTASH_TOKEN", "example") // so that serve keeps no token in the user's own folder
	project := t.TempDir()
	// The checkout's requirements pin go-redis, so that a new release of it cannot fail this test.
	shell(t, project, fmt.Sprintf(`
		go mod init example.com/app
		go mod edit -require "$(go -C '%s' list -m -f '{{.Path}}@{{.Version}}' github.com/redis/go-redis/v9)"`, checkout))

	for _, page := range append([]string{filepath.Join(checkout, "README.md")}, guides...) {
		t.Run(filepath.Base(page), func(t *testing.T) { follow(t, page, checkout, project) })
	}
	shell(t, project, "go mod tidy && go vet && go test -v")
}

func follow(t *testing.T, page, checkout, project string) {
	redisPort, httpPort := "0", "0" // those of the page's latest server
	for i, block := range codeBlock.FindAllStringSubmatch(read(t, page), -1) {
		language, text := block[1], block[2]
		switch file := fileName.FindStringSubmatch(text); {
		case file != nil:
			write(t, project, file[1], text)
		case language == "go":
			name := fmt.Sprintf("%s_block%d", strings.ReplaceAll(strings.TrimSuffix(filepath.Base(page), ".md"), "-", "_"), i+1)
			write(t, project, name+"_test.go", fmt.Sprintf(fragment, name, text))
		case language == "sh":
			dir := project
			if strings.Contains(text, "./cmd/") {
				dir = checkout
			}
			script := serveLine.ReplaceAllString(notRunHere.ReplaceAllString(text, ""), "")
			t.Setenv("FAKESTASH_HTTP_ADDR", "127.0.0.1:"+httpPort)
			shell(t, dir, strings.NewReplacer("/path/to/checkout", checkout, "6379", redisPort, "8079", httpPort).Replace(script))
			if command := serveLine.FindString(text); command != "" {
				redisPort, httpPort = serve(t, project, command)
			}
		}
	}
}

func write(t *testing.T, dir, name, text string) {
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
}

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-ec", script)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", script, output)
	t.Logf("%s%s", script, output)
}

// serve starts a server on free ports, until the test ends.
func serve(t *testing.T, dir, command string) (redisPort, httpPort string) {
	cmd := exec.CommandContext(t.Context(), "bash", "-c", "exec "+command)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "FAKESTASH_ADDR=0", "FAKESTASH_HTTP_ADDR=0")
	cmd.Stderr = t.Output()
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })

	// The first two lines are REDIS_URL and UPSTASH_REDIS_REST_URL.
	lines := bufio.NewScanner(stdout)
	nextPort := func() string {
		require.True(t, lines.Scan(), "%s did not start", command)
		_, value, _ := strings.Cut(lines.Text(), "=")
		address, err := url.Parse(value)
		require.NoError(t, err)
		return address.Port()
	}
	return nextPort(), nextPort()
}
