// Package tcp serves RESP connections, whether sockets or in memory.
package tcp

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/fakestash/fakestash/server/internal/session"
	"github.com/fakestash/fakestash/tiering"
)

// acceptRetry is the pause after a failed accept, as when descriptors run out.
const acceptRetry = 10 * time.Millisecond

// Server runs connections on a service.
type Server struct {
	service *session.Service
	running sync.WaitGroup

	mu        sync.Mutex // guards the rest
	closed    bool
	listeners []net.Listener
	conns     map[*conn]struct{}
}

// NewServer returns a Server with no connections.
func NewServer(service *session.Service) *Server {
	return &Server{service: service, conns: map[*conn]struct{}{}}
}

// Listen listens on a TCP address. It turns off Multipath TCP, which Go asks for by
// default and which slows every connection, and on loopback also keep-alives.
func Listen(addr string) (net.Listener, error) {
	var config net.ListenConfig
	config.SetMultipathTCP(false)
	if ip, err := netip.ParseAddrPort(addr); err == nil && ip.Addr().IsLoopback() {
		config.KeepAlive = -1
	}
	return config.Listen(context.Background(), "tcp", addr)
}

// Serve accepts connections in the background until Close, which closes l. With
// requireAuth, they must log in.
func (s *Server) Serve(l net.Listener, requireAuth bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errors.Join(net.ErrClosed, l.Close())
	}
	s.listeners = append(s.listeners, l)
	s.running.Go(func() {
		for {
			nc, err := l.Accept()
			if err == nil {
				_ = s.ServeConn(nc, requireAuth) // fails only in an outage, or after Close
			} else if errors.Is(err, net.ErrClosed) || tiering.Sleep(s.service.Context(), acceptRetry) != nil {
				return
			}
		}
	})
	return nil
}

// Unserve closes a listener that Serve was given. Its connections stay.
func (s *Server) Unserve(l net.Listener) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners = slices.DeleteFunc(s.listeners, func(other net.Listener) bool { return other == l })
	_ = l.Close() // Close may have done so
}

// ServeConn serves one connection in the background, and closes it in the end.
func (s *Server) ServeConn(nc net.Conn, requireAuth bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errors.Join(net.ErrClosed, nc.Close())
	}
	if s.service.Down.Load() {
		return errors.Join(syscall.ECONNREFUSED, nc.Close())
	}
	c := newConn(s.service, nc)
	// Here, so that connections meet the limit in the order in which they came.
	refusal := c.open(requireAuth)
	s.conns[c] = struct{}{}
	s.running.Go(func() {
		c.serve(refusal)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.conns, c)
	})
	return nil
}

// DropAll closes every connection, and goes on accepting new ones.
func (s *Server) DropAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.conns {
		c.drop()
	}
}

// Close closes the listeners and connections, and waits for their goroutines.
// The database must have been stopped, so that no command is left waiting.
func (s *Server) Close() (err error) {
	s.mu.Lock()
	s.closed = true
	for _, l := range s.listeners {
		err = errors.Join(err, l.Close())
	}
	s.mu.Unlock()
	s.DropAll()
	s.running.Wait()
	return err
}
