//go:build !unix

package main

import (
	"os"
	"syscall"
)

func relayedSignals() []os.Signal { return []os.Signal{os.Interrupt, syscall.SIGTERM} }

// relay has nothing to pass on: Windows sends Ctrl-C to every process of the
// console. Catching it keeps the server up while the child ends.
type relay struct{}

func newRelay() *relay { return new(relay) }

func (*relay) pass(os.Signal, *os.Process) {}

func (*relay) close() {}
