// Package stock starts a private stock Redis for a test or a benchmark.
package stock

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

var version = sync.OnceValues(exec.Command("redis-server", "--version").Output)

// Require skips the test unless Redis 8 is on PATH. When CI=true it fails instead.
func Require(t testing.TB) {
	t.Helper()
	out, err := version()
	if err == nil && strings.Contains(string(out), " v=8.") {
		return
	}
	found := strings.TrimSpace(string(out))
	if err != nil {
		found = err.Error()
	}
	stop := t.Skipf
	if os.Getenv("CI") == "true" {
		stop = t.Fatalf
	}
	stop("needs redis-server 8 on PATH: %s", found)
}

// Start runs redis-server on a free loopback port until the test ends, and
// returns its address. Any options are added to its command line.
func Start(t testing.TB, options ...string) string {
	t.Helper()
	Require(t)
	addr, stop, err := Launch(t.TempDir(), options...)
	require.NoError(t, err)
	t.Cleanup(stop)
	return addr
}

// Launch is Start outside a test. Redis keeps its files in dir.
func Launch(dir string, options ...string) (addr string, stop func(), err error) {
	for range 3 { // Another process may take the port before Redis does.
		var listener net.Listener
		listener, err = net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			break
		}
		addr = listener.Addr().String()
		_ = listener.Close()
		stop, err = launch(addr, dir, options)
		if err == nil {
			break
		}
	}
	return addr, stop, err
}

func launch(addr, dir string, options []string) (stop func(), err error) {
	host, port, _ := net.SplitHostPort(addr)
	args := append([]string{"--bind", host, "--port", port, "--save", "", "--dir", dir}, options...)
	cmd := exec.Command("redis-server", args...)
	dieWithParent(cmd)
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stop = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	var log []string
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if strings.Contains(lines.Text(), "Ready to accept connections") {
			go func() { _, _ = io.Copy(io.Discard, out) }()
			return stop, nil
		}
		log = append(log, lines.Text())
	}
	stop()
	return nil, fmt.Errorf("redis-server did not start:\n%s", strings.Join(log, "\n"))
}
