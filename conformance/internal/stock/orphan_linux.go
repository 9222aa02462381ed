package stock

import (
	"os/exec"
	"syscall"
)

// dieWithParent ends Redis even when a panic or a timeout skips the test's cleanup.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
