package server_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/redcon"

	"github.com/fakestash/fakestash/server"
)

// pipeline writes commands in one piece as clients do, which the server then parses together.
func (p *peer) pipeline(commands ...string) *peer {
	var text []byte
	for _, command := range commands {
		words := strings.Fields(command)
		text = redcon.AppendArray(text, len(words))
		for _, word := range words {
			text = redcon.AppendBulkString(text, word)
		}
	}
	_, err := p.Write(text)
	require.NoError(p.t, err)
	return p
}

func TestTimePassesDuringAPipelinesWaits(t *testing.T) {
	for _, wait := range []string{"GET delayed", "BLPOP empty 1", "HLEN cold"} {
		inBubble(t, func(t *testing.T, s *server.Server) {
			s.On("GET", "delayed").Delay(time.Second)
			require.NoError(t, s.Fill("cold", server.Shape{Count: 1000}))
			require.NoError(t, s.Evict("cold"))
			began := time.Now()
			p := newPeer(t, s).pipeline("SET k v EX 100", "GET k", wait, "PTTL k", "PTTL k")
			_, _, _ = p.next(), p.next(), p.next()
			assert.Positive(t, time.Since(began), wait)
			left := fmt.Sprint(100_000 - time.Since(began).Milliseconds())
			assert.Equal(t, []string{left, left}, []string{p.next(), p.next()}, wait)
		})
	}
}

func TestAPipelineStopsOnClose(t *testing.T) {
	dir := t.TempDir()
	inBubble(t, func(t *testing.T, s *server.Server) {
		p := newPeer(t, s).pipeline("SET before v", "BLPOP empty 0", "SET after v")
		assert.Equal(t, "OK", p.next())
	}, server.WithDataDir(dir))
	keys, err := server.RunT(t, server.WithDataDir(dir)).Do("KEYS", "*")
	require.NoError(t, err)
	assert.Equal(t, []any{"before"}, keys)
}

// A large keyspace has its keys fetched ahead, which the race detector checks here.
func TestPipelinesOnALargeKeyspaceLoseNoWrite(t *testing.T) {
	const keys, clients = 3000, 3
	s := server.RunT(t)
	var all sync.WaitGroup
	for range clients {
		p := newPeer(t, s)
		all.Go(func() {
			for first := 0; first < keys; first += 10 {
				var commands []string
				for key := first; key < first+10; key++ {
					commands = append(commands, fmt.Sprint("HINCRBY h", key, " n 1"), fmt.Sprint("LPUSH {l}", key, " v"))
				}
				p.pipeline(commands...)
				for range commands {
					p.next()
				}
			}
		})
	}
	all.Wait()
	sum, err := s.Do("EVAL", "local n = 0 for i=0,ARGV[1]-1 do n = n + redis.call('HGET','h'..i,'n') + redis.call('LLEN','{l}'..i) end return n", 0, keys)
	require.NoError(t, err)
	assert.EqualValues(t, 2*keys*clients, sum)
}
