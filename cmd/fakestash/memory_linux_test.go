//go:build ci

package main

import (
	"bufio"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
)

// anonymousMemory returns what a process holds, leaving out mapped files.
func (p process) anonymousMemory() int64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	require.NoError(p.t, err)
	_, figure, _ := strings.Cut(string(status), "RssAnon:")
	var kibibytes int64
	_, err = fmt.Sscan(figure, &kibibytes)
	require.NoError(p.t, err)
	return kibibytes << 10
}

func TestServeStaysNearItsMemory(t *testing.T) {
	const (
		memory  = 64 * limits.MiB
		promise = memory*3/2 + 100e6
		volume  = 4 * memory
		batch   = 64
	)
	text := strings.Repeat("v", 1000)
	document := "[" + strings.Repeat(`{"id":12345,"name":"a name","tags":["a","b"],"ok":true},`, 200) + "0]"
	for kind, command := range map[string]func(i int) []string{
		"strings": func(i int) []string { return []string{"SET", fmt.Sprint(i), text + text} },
		"JSON":    func(i int) []string { return []string{"JSON.SET", fmt.Sprint(i), "$", document} },
		"streams": func(i int) []string { return []string{"XADD", fmt.Sprint(i % 8), "*", "field", text} },
	} {
		t.Run(kind, func(t *testing.T) {
			p := newUser(t).startServe("--memory", fmt.Sprint(memory))
			address, err := url.Parse(p.variables()[redisURL])
			require.NoError(t, err)
			conn, err := net.Dial("tcp", address.Host)
			require.NoError(t, err)
			defer conn.Close()

			replies := bufio.NewScanner(conn)
			var request []byte
			var peak int64
			for i, sent := 0, int64(0); sent < volume; sent += int64(len(request)) {
				request = request[:0]
				for range batch {
					request = appendCommand(request, command(i))
					i++
				}
				_, err := conn.Write(append(request, "PING\r\n"...))
				require.NoError(t, err)
				for replies.Scan() && replies.Text() != "+PONG" {
					require.NotContains(t, replies.Text(), "ERR")
				}
				peak = max(peak, p.anonymousMemory())
			}
			t.Logf("the peak was %d MB, of %d MB", peak/1e6, int64(promise)/1e6)
			assert.LessOrEqual(t, peak, int64(promise))
			assert.Greater(t, peak, int64(memory), "memory was filled")
		})
	}
}

func appendCommand(to []byte, args []string) []byte {
	to = fmt.Appendf(to, "*%d\r\n", len(args))
	for _, arg := range args {
		to = fmt.Appendf(to, "$%d\r\n%s\r\n", len(arg), arg)
	}
	return to
}
