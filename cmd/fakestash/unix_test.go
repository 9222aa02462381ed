//go:build unix

package main

import (
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestServeStopsCleanly(t *testing.T) {
	t.Parallel()
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		p := newUser(t).startServe()
		p.variables()
		require.NoError(t, p.Process.Signal(sig))
		assert.Zero(t, p.finish())
	}
}

func TestKeptFilesAreTheOwnersAlone(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	seen := 0
	u.startServe("--tls").variables()
	require.NoError(t, filepath.Walk(u.home, func(path string, info fs.FileInfo, err error) error {
		if err == nil && path != u.home {
			assert.Zero(t, info.Mode().Perm()&0o077, path)
			seen++
		}
		return err
	}))
	assert.Greater(t, seen, 3)
}

func TestRunPassesStatusAndInput(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	assert.Equal(t, 3, u.run("run", "--strict", "--", "sh", "-c", "exit 3").status)
	assert.Equal(t, signalled+9, u.run("run", "--", "sh", "-c", "kill -9 $$").status)
	assert.Equal(t, notExecutable, u.run("run", "--", u.home).status)

	cmd := u.command("run", "cat")
	cmd.Stdin = strings.NewReader("typed")
	out, err := cmd.Output()
	require.NoError(t, err)
	assert.Equal(t, "typed", string(out))
}

func TestRunPassesEachSignalOnce(t *testing.T) {
	t.Parallel()
	cmd := newUser(t).command("run", self, "print-signals")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p := start(t, cmd)
	require.Equal(t, "ready", p.line())
	alone, group := p.Process.Pid, -p.Process.Pid
	for _, step := range []struct {
		to  int
		sig syscall.Signal
	}{{alone, syscall.SIGINT}, {alone, syscall.SIGINT}, {group, syscall.SIGQUIT}, {alone, syscall.SIGTERM}} {
		require.NoError(t, syscall.Kill(step.to, step.sig))
		require.Equal(t, step.sig.String(), p.line())
	}
	assert.Zero(t, p.finish())
}
