package server_test

import (
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
	"github.com/fakestash/fakestash/server/internal/seam"
)

func blockedPeer(t *testing.T, s *server.Server, command string) *peer {
	p := newPeer(t, s).send(command)
	require.True(t, p.waits())
	return p
}

func TestWaitersAreServedOldestFirstAndBeforeTheWritersNextCommand(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		first, second := blockedPeer(t, s, "BLPOP other q q 0"), blockedPeer(t, s, "BLMOVE q next LEFT LEFT 0")
		chained, last := blockedPeer(t, s, "BRPOP next 0"), blockedPeer(t, s, "BLPOP q 0")
		writer := newPeer(t, s)
		assert.Equal(t, "0", writer.do("SET q text", "DEL q", "RPUSH q a b", "EXISTS q next"))
		assert.Equal(t, []string{"[q a]", "b", "[next b]"}, []string{first.next(), second.next(), chained.next()})

		writer.do("MULTI", "RPUSH q gone", "DEL q", "EXEC")
		require.True(t, last.waits())
		writer.do("RPUSH source c", "RENAME source q")
		assert.Equal(t, "[q c]", last.next())
	})
}

func TestAWaitersStallIsNotTheWriters(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		writer := newPeer(t, s)
		writer.do("RPUSH cold x")
		mover := blockedPeer(t, s, "BLMOVE q cold LEFT LEFT 0")
		require.NoError(t, s.Evict("cold"))
		hold := s.HoldLoad("cold")
		assert.Equal(t, "2", writer.do("RPUSH q a", "RPUSH q b"))
		require.True(t, mover.waits())
		hold.Release()
		assert.Equal(t, "a", mover.next())
	})
}

func TestAClientThatLeftPopsNothing(t *testing.T) {
	s := server.RunT(t)
	writer := newPeer(t, s)
	for range 50 {
		conn, err := net.Dial("tcp", s.Addr())
		require.NoError(t, err)
		leaver := peerOn(t, conn)
		require.Equal(t, "PONG", leaver.send("PING", "BLPOP q 0").next()) // sent once BLPOP waits
		require.NoError(t, leaver.Close())
		require.Equal(t, "a", writer.do("RPUSH q a", "LPOP q"))
	}
}

func TestCommandsBehindABlockedOneWaitTheirTurn(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		began := time.Now()
		long := strings.Repeat("x", 5000)
		p := blockedPeer(t, s, "BLPOP q 1.5").send("ECHO "+long, "BZPOPMIN z 1", "PING")
		assert.Equal(t, []string{"nil", long, "nil", "PONG"}, []string{p.next(), p.next(), p.next(), p.next()})
		assert.Equal(t, 2500*time.Millisecond, time.Since(began))
	})
}

func TestWatch(t *testing.T) {
	for name, c := range map[string]struct {
		between func(*server.Server, *peer)
		want    string
	}{
		"a write":      {func(_ *server.Server, p *peer) { p.do("HSET h f 2") }, "nil"},
		"a flush":      {func(_ *server.Server, p *peer) { p.do("FLUSHALL") }, "nil"},
		"expiry":       {func(s *server.Server, _ *peer) { s.FastForward(time.Hour) }, "nil"},
		"field expiry": {func(s *server.Server, _ *peer) { _ = s.Evict("h"); s.FastForward(time.Minute) }, "nil"},
		"a tier move":  {func(s *server.Server, p *peer) { _ = s.Evict("h"); p.do("HLEN h") }, "[PONG]"},
		"no change":    {func(_ *server.Server, p *peer) { p.do("HDEL h none", "SET other 1") }, "[PONG]"},
	} {
		s := server.RunT(t, server.WithManualClock(clockStart))
		p := newPeer(t, s)
		require.Equal(t, "OK", p.do("HSET h f 1 g 1", "EXPIRE h 600", "HEXPIRE h 30 FIELDS 1 g", "WATCH h missing"))
		c.between(s, newPeer(t, s))
		assert.Equal(t, c.want, p.do("MULTI", "PING", "EXEC"), name)
		assert.Equal(t, "[PONG]", p.do("MULTI", "PING", "EXEC"), "EXEC ends the watch")
	}
}

func TestAReaderHearsOfAStreamThatABlockingCommandExpired(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		preset(t, s, "XGROUP", "CREATE", "x", "g", "$", "MKSTREAM")
		preset(t, s, "PEXPIRE", "x", 1)
		reader := blockedPeer(t, s, "XREADGROUP GROUP g c BLOCK 0 STREAMS x >")
		require.NoError(t, seam.Of(s).Service.DB.Rest()) // or the reaper would be there first
		time.Sleep(time.Second)
		blockedPeer(t, s, "BLPOP x 0")
		assert.False(t, reader.waits())
	})
}
