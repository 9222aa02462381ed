//go:build !unix

package tcp

import "net"

func systemSocket(net.Conn) socket { return opaque{} }
