//go:build unix

package tcp

import (
	"errors"
	"net"
	"syscall"
)

// descriptor is a socket that Go has put in non-blocking mode.
type descriptor struct {
	raw syscall.RawConn
	// The state of TryWrite, kept here so that it allocates nothing.
	write   func(fd uintptr) bool
	data    []byte
	written int
}

func systemSocket(nc net.Conn) socket {
	tcp, ok := nc.(*net.TCPConn)
	if !ok {
		return opaque{}
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return opaque{}
	}
	d := &descriptor{raw: raw}
	d.write = func(fd uintptr) bool {
		d.written, _ = syscall.Write(int(fd), d.data) // the blocking write that follows meets any error again
		return true
	}
	return d
}

func (d *descriptor) TryWrite(p []byte) int {
	d.data, d.written = p, 0
	_ = d.raw.Write(d.write)
	d.data = nil
	return max(d.written, 0)
}

func (d *descriptor) Poll() (readable, closed bool) {
	failure := d.raw.Control(func(fd uintptr) {
		n, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
		readable = n > 0
		closed = n == 0 && err == nil || errors.Is(err, syscall.ECONNRESET)
	})
	return readable, closed || failure != nil
}
