//go:build ci

package console

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const readOnlyToken = "only-for-reading"

// served is a running `fakestash serve`.
type served struct {
	link, restURL, token string
	redis                *redis.Options
	process              *os.Process
	stop                 func()
}

func serve(t *testing.T, binary string, flags ...string) served {
	ctx, cancel := context.WithCancel(t.Context())
	cmd := exec.CommandContext(ctx, binary, append([]string{
		"serve", "--addr", "127.0.0.1:0", "--http-addr", "127.0.0.1:0", "--token", "a+secret/token", "--read-only-token", readOnlyToken,
	}, flags...)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = patience
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(t, cmd.Start())
	stop := sync.OnceFunc(func() {
		cancel()
		assert.ErrorIs(t, cmd.Wait(), context.Canceled, "it stops cleanly")
	})
	t.Cleanup(stop)

	var printed string
	for lines := bufio.NewScanner(output); !strings.Contains(printed, "UPSTASH_REDIS_REST_TOKEN=") && lines.Scan(); {
		printed += lines.Text() + "\n"
	}
	find := func(pattern string) string {
		match := regexp.MustCompile(pattern).FindStringSubmatch(printed)
		require.NotNil(t, match, "no %s in:\n%s", pattern, printed)
		return match[1]
	}
	options, err := redis.ParseURL(find(`(?m)^REDIS_URL=(\S+)`))
	require.NoError(t, err)
	options.ReadTimeout, options.MaxRetries = patience, -1
	return served{find(`(http://\S+#token=\S+)`), find(`REST_URL=(\S+)`), find(`REST_TOKEN=(\S+)`), options, cmd.Process, stop}
}

func (s served) client(t *testing.T, name string) *redis.Client {
	options := *s.redis
	options.ClientName = name
	client := redis.NewClient(&options)
	t.Cleanup(func() { client.Close() })
	return client
}

// control sends a request such as "POST evict" to the control API, and returns its answer.
func (s served) control(t *testing.T, route, body string) string {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(t.Context(), method, s.restURL+"/_fakestash/"+path, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Less(t, response.StatusCode, http.StatusBadRequest, "%s", answer)
	return string(answer)
}
