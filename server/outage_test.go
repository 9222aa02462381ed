package server_test

import (
	"net"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
)

func TestOutageCutsOffEveryClientUntilItEnds(t *testing.T) {
	s := server.RunT(t)
	socket := func() *peer {
		conn, err := net.Dial("tcp", s.Addr())
		require.NoError(t, err)
		return peerOn(t, conn)
	}
	idle := socket()
	subscriber := newPeer(t, s)
	blocked := newPeer(t, s)
	sha := idle.do(`SCRIPT LOAD "return 1"`)
	subscriber.do("SUBSCRIBE news")
	require.Equal(t, "PONG", blocked.send("PING", "BLPOP q 0").next())

	s.StartOutage()
	preset(t, s, "RPUSH", "q", "job")
	assert.Equal(t, []string{"closed", "closed", "closed"}, []string{idle.next(), subscriber.next(), socket().next()})
	assert.NotContains(t, blocked.next(), "job")
	assert.Equal(t, "closed", ask(t, s, "GET /ping", ""))
	_, err := s.Dial(t.Context(), "", "")
	assert.ErrorIs(t, err, syscall.ECONNREFUSED)

	s.EndOutage()
	assert.Equal(t, "[job]", socket().do("LRANGE q 0 -1"))
	assert.Equal(t, "1", newPeer(t, s).do("EVALSHA "+sha+" 0"))
}

func TestControlAPIOutlastsItsOutage(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		for _, end := range []string{"end-outage", "reset"} {
			assert.Equal(t, "200 {}", ask(t, s, "POST /_fakestash/start-outage", ""))
			assert.Equal(t, "closed", ask(t, s, "GET /ping", ""))
			assert.Equal(t, "200 {}", ask(t, s, "POST /_fakestash/"+end, ""))
			assert.Equal(t, `200 {"result":"PONG"}`, ask(t, s, "GET /ping", ""))
		}
	})
}
