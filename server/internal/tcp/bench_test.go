package tcp

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"testing"

	"github.com/tidwall/redcon"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server/internal/db"
	"github.com/fakestash/fakestash/server/internal/memnet"
	"github.com/fakestash/fakestash/server/internal/session"
)

// replayed is a client that sends the same pipelines over and over, and costs nothing itself.
type replayed struct {
	net.Conn
	pipelines [][]byte
	rest      []byte
	left      int
}

func (r *replayed) Read(p []byte) (int, error) {
	if len(r.rest) == 0 {
		r.left--
		if r.left < 0 {
			return 0, io.EOF
		}
		r.rest = r.pipelines[r.left%len(r.pipelines)]
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

func (*replayed) TryWrite(p []byte) int { return len(p) }

func (*replayed) Poll() (readable, closed bool) { return false, false }

// BenchmarkPath times the server's own work on one command, at depth 16 on 100,000 keys.
func BenchmarkPath(b *testing.B) {
	const depth, keys = 16, 100_000
	service := session.NewService(session.Config{}, limits.PayAsYouGo(), db.Config{Clock: new(db.Clock)})
	service.DB.Start(nil)
	defer service.DB.Close()
	for _, command := range []string{
		"SET k# xxx", "GET k#", "SET k# xxx EX 100", "EXPIRE k# 100", "MGET k# k# k# k# k#", "INCR n#", "HSET h# f xxx", "HSET h f# xxx",
		"ZADD z# # m", "XADD x# MAXLEN 10 * f xxx", "LPUSH l# xxx", "SADD s# m", "EVAL return(redis.call('INCR',KEYS[1])) 1 n#",
	} {
		b.Run(command, func(b *testing.B) {
			pipelines := make([][]byte, 4*keys/depth)
			for i := range depth * len(pipelines) {
				words := strings.Fields(command)
				p := redcon.AppendArray(pipelines[i/depth], len(words))
				for _, word := range words {
					p = redcon.AppendBulkString(p, strings.Replace(word, "#", fmt.Sprintf("%012d", rand.IntN(keys)), 1))
				}
				pipelines[i/depth] = p
			}
			b.ReportAllocs()
			b.ResetTimer()
			_, end := memnet.Pipe()
			c := newConn(service, &replayed{Conn: end, pipelines: pipelines, left: b.N/depth + 1})
			c.serve(c.open(false))
		})
	}
}
