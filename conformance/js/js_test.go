//go:build ci

package js

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
)

// allowed is what each file causes on purpose, or through its library's scripts.
var allowed = map[string][]server.FindingKind{
	"upstash-lock.test.mjs":      {"global-script:@upstash/lock"},
	"upstash-ratelimit.test.mjs": {"global-script:@upstash/ratelimit", "undeclared-key:@upstash/ratelimit", "keys:counted:*"},
	"ioredis.test.mjs":           {"unsupported:SORT", "global-script:n"},
	"control-api.test.mjs":       {"limit-hit:users"},
	"upstash-redis.test.mjs":     {"limit-hit:request-size", "global-script:*:script"},
	"bullmq.test.mjs":            {"global-script:bullmq", "undeclared-key:bullmq"},
}

func TestClients(t *testing.T) {
	node, err := exec.LookPath("node")
	if err == nil {
		_, err = os.Stat("node_modules")
	}
	if err != nil && os.Getenv("CI") != "true" {
		t.Skipf("needs Node.js, and `npm ci` in conformance/js: %v", err)
	}
	require.NoError(t, err, "run `npm ci` in conformance/js")

	files, err := filepath.Glob("*.test.mjs")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(strings.TrimSuffix(file, ".test.mjs"), func(t *testing.T) {
			t.Parallel()
			source, err := os.ReadFile(file) // also tells go test's cache of the file
			require.NoError(t, err)
			require.Contains(t, string(source), "node:test")

			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			cmd := exec.CommandContext(ctx, node, file) // `node --test` would leave a child behind on a timeout
			s := server.RunT(t)
			cmd.Env = append(os.Environ(), s.Env()...)
			cmd.WaitDelay = time.Second
			output, err := cmd.CombinedOutput()
			require.NoError(t, err, "%s", output)
			s.AssertClean(t, allowed[file]...)
		})
	}
}
