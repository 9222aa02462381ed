package main

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// Exit statuses, as a shell gives them.
const (
	notExecutable = 126
	notFound      = 127
	signalled     = 128 // plus the signal's number
)

// runChild runs a command on our standard streams, passes signals on to it, and returns its status.
func runChild(args, env []string, signals <-chan os.Signal) (status exitStatus, started bool) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if errors.Is(cmd.Err, exec.ErrDot) {
		cmd.Err = nil // the user typed the name, and a shell would run it
	}
	relay := newRelay()
	defer relay.close()
	select {
	case sig := <-signals: // it came while the server started
		return signalled + exitStatus(sig.(syscall.Signal)), false
	default:
	}
	err := cmd.Start()
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, os.ErrNotExist):
		notef("%q: command not found", args[0])
		return notFound, false
	case err != nil:
		notef("cannot run %q: %v", args[0], err)
		return notExecutable, false
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case sig := <-signals:
			relay.pass(sig, cmd.Process)
		case <-ended:
			return statusOf(cmd.ProcessState), true
		}
	}
}

func statusOf(state *os.ProcessState) exitStatus {
	if wait, ok := state.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return signalled + exitStatus(wait.Signal())
	}
	return exitStatus(state.ExitCode())
}
