package main

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func openTerminal(t *testing.T) (keyboard, terminal *os.File) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	require.NoError(t, err)
	t.Cleanup(func() { keyboard.Close() })
	require.NoError(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	n, err := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	require.NoError(t, err)
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|syscall.O_NOCTTY, 0)
	require.NoError(t, err)
	t.Cleanup(func() { terminal.Close() })
	return keyboard, terminal
}

func TestCtrlCReachesTheCommandOnce(t *testing.T) {
	t.Parallel()
	keyboard, terminal := openTerminal(t)
	cmd := newUser(t).command("run", self, "print-signals")
	cmd.Stdin, cmd.SysProcAttr = terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	p := start(t, cmd)
	require.Equal(t, "ready", p.line())

	require.NoError(t, p.Process.Signal(syscall.SIGINT))
	require.Equal(t, "interrupt", p.line(), "kill works in the foreground too")

	_, err := keyboard.WriteString("\x03")
	require.NoError(t, err)
	require.Equal(t, "interrupt", p.line())

	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	assert.Equal(t, "terminated", p.line())
	assert.Zero(t, p.finish())
}
