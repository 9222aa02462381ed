package server_test

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/redcon"

	"github.com/fakestash/fakestash/server"
)

// peer is a RESP2 connection that shows replies as short text: "OK", "3", "nil", "[a b]".
type peer struct {
	net.Conn
	t       *testing.T
	replies chan string
}

func newPeer(t *testing.T, s *server.Server) *peer {
	conn, err := s.Dial(t.Context(), "", "")
	require.NoError(t, err)
	return peerOn(t, conn)
}

func peerOn(t *testing.T, conn net.Conn) *peer {
	p := &peer{conn, t, make(chan string, 100)}
	t.Cleanup(func() { conn.Close() })
	go func() {
		defer close(p.replies)
		var unread []byte
		for buf := make([]byte, 64<<10); ; {
			n, err := conn.Read(buf)
			unread = append(unread, buf[:n]...)
			for n, reply := redcon.ReadNextRESP(unread); n > 0; n, reply = redcon.ReadNextRESP(unread) {
				p.replies <- showReply(reply)
				unread = unread[n:]
			}
			if err != nil {
				return
			}
		}
	}()
	return p
}

func showReply(reply redcon.RESP) string {
	if reply.Count < 0 || reply.Type == redcon.Bulk && reply.Data == nil {
		return "nil"
	}
	if reply.Type != redcon.Array {
		return reply.String()
	}
	var items []string
	reply.ForEach(func(item redcon.RESP) bool {
		items = append(items, showReply(item))
		return true
	})
	return fmt.Sprint(items)
}

// send writes inline commands in one piece.
func (p *peer) send(commands ...string) *peer {
	p.t.Helper()
	_, err := p.Write([]byte(strings.Join(commands, "\r\n") + "\r\n"))
	require.NoError(p.t, err)
	return p
}

// next returns the next reply, or "closed".
func (p *peer) next() string {
	if reply, ok := <-p.replies; ok {
		return reply
	}
	return "closed"
}

// do sends commands, and returns the last one's reply.
func (p *peer) do(commands ...string) (reply string) {
	p.t.Helper()
	p.send(commands...)
	for range commands {
		reply = p.next()
	}
	return reply
}

// waits reports, inside a synctest bubble, whether the peer is left without a reply.
func (p *peer) waits() bool {
	synctest.Wait()
	return len(p.replies) == 0
}
