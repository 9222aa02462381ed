//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func relayedSignals() []os.Signal {
	return append(hangUp(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2)
}

// echoTime is how long after a signal to the whole group the same signal counts
// as its echo. Wrappers such as npx pass on what they hear from the terminal.
const echoTime = time.Second

// relay gives the child each signal exactly once.
//
// The child shares our process group, so that the terminal, Ctrl-Z and pipelines
// work as they would without us. A signal to the group, such as Ctrl-C, therefore
// reaches it without our help, and one to this process alone does not. Go does
// not say who sent a signal, so a third member of the group tells the two apart:
// a witness, which dies of whatever the group is sent.
type relay struct {
	witness *witness
	heard   map[os.Signal]time.Time // when the group was last sent each signal
}

func newRelay() *relay { return &relay{witness: newWitness(), heard: map[os.Signal]time.Time{}} }

func (r *relay) pass(sig os.Signal, child *os.Process) {
	if r.witness != nil && !r.witness.alive() {
		r.heard[r.witness.stop()] = time.Now()
		r.witness = newWitness()
	}
	ours, _ := unix.Getpgid(0)
	its, _ := unix.Getpgid(child.Pid)
	if its != ours || time.Since(r.heard[sig]) > echoTime {
		_ = child.Signal(sig) // it fails only if the child has ended
	}
}

func (r *relay) close() {
	if r.witness != nil {
		r.witness.stop()
	}
}

// witness is a shell that answers each line with one, and ends with its input.
type witness struct {
	cmd       *exec.Cmd
	questions io.WriteCloser
	answers   io.Reader
}

// newWitness returns nil where there is no shell. Every signal is then passed on.
func newWitness() *witness {
	// Without the trap, SIGQUIT would leave a core dump.
	w := &witness{cmd: exec.Command("/bin/sh", "-c", `trap 'exit 131' QUIT; while read -r line; do echo; done`)}
	w.cmd.Env = []string{}
	var inErr, outErr error
	w.questions, inErr = w.cmd.StdinPipe()
	w.answers, outErr = w.cmd.StdoutPipe()
	if inErr != nil || outErr != nil || w.cmd.Start() != nil {
		return nil
	}
	return w
}

// alive asks the witness for an answer. That leaves no race, since a process
// handles its pending signals before it runs any further.
func (w *witness) alive() bool {
	_, err := io.WriteString(w.questions, "\n")
	if err == nil {
		_, err = w.answers.Read(make([]byte, 1))
	}
	return err == nil
}

// stop ends the witness, and returns the signal that it died of, if any.
func (w *witness) stop() syscall.Signal {
	w.questions.Close()
	_ = w.cmd.Wait() // ProcessState has the outcome
	return syscall.Signal(statusOf(w.cmd.ProcessState) - signalled)
}
