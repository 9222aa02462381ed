//go:build ci && unix

package console

import (
	"context"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func init() { pageTests["suspend"] = testSuspend }

func testSuspend(t *testing.T, chromium context.Context, binary string) {
	s := serve(t, binary)
	p := open(t, chromium, s.link)
	p.awaitText("#status", "live")
	require.NoError(t, s.process.Signal(syscall.SIGSTOP))
	p.awaitText("#warning", "not answering")
	require.NoError(t, s.process.Signal(syscall.SIGCONT))
	p.awaitText("#status", "live")
	p.until(`document.querySelector("#warning").hidden`)
}
