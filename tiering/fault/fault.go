// Package fault keeps trouble with stored data from ending the process that we live in.
package fault

import (
	"fmt"
	"runtime/debug"
)

// Contain runs work, and returns as an error its panic, or the signal that comes
// of touching a mapped file which has shrunk or has no room. It cannot cover the
// goroutines that work starts.
func Contain(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch r := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = fmt.Errorf("a mapped file has shrunk, or its disk is full or failing: %v", r)
		default:
			err = fmt.Errorf("malformed data, or an internal error in fakestash: %v", r)
		}
	}()
	return work()
}
