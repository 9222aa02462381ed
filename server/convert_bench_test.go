package server

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server/internal/session"
)

const (
	counterScript = `
		local count = redis.call('INCR', KEYS[1])
		redis.call('PEXPIRE', KEYS[1], ARGV[2])
		return count`

	// It makes the calls and conversions of @upstash/ratelimit's sliding window.
	slidingScript = `#!lua flags=allow-key-locking
		local limit, step, now, window = tonumber(ARGV[1]), tonumber(ARGV[4]), ARGV[3], ARGV[2]
		local used = redis.call('GET', KEYS[1]) or 0
		local earlier = math.floor((1 - now % window / window) * (redis.call('GET', KEYS[2]) or 0))
		if step > 0 and earlier + used >= limit then return {-1, limit} end
		used = redis.call('INCRBY', KEYS[1], step)
		if used == step then redis.call('PEXPIRE', KEYS[1], window * 2 + 1000) end
		return {limit - used - earlier, limit}`
)

// convertible returns a server with a list of 100 items, and a text and a JSON string of 10 KB with some escapes.
func convertible(b *testing.B) *Server {
	s := RunT(b)
	text := strings.Repeat(`A line of plain text, long enough to be typical, with one "quoted" word in it. Then some more text.`+"\n", 100)
	require.NoError(b, s.Fill("list", Shape{Type: "list", Count: 100}))
	for _, command := range [][]any{{"SET", "text", text}, {"JSON.SET", "doc", "$", fmt.Sprintf("%q", text)}} {
		_, err := s.Do(command...)
		require.NoError(b, err)
	}
	return s
}

// BenchmarkScript times EVALSHA from admission to reply.
func BenchmarkScript(b *testing.B) {
	for _, script := range []struct{ name, source string }{
		{"counter", counterScript},
		{"sliding", slidingScript},
		{"status", `return redis.call('SET', KEYS[1], ARGV[1])`},
		{"list", `return #redis.call('LRANGE', 'list', 0, -1)`},
		{"cjson", `return #cjson.encode(redis.call('GET', 'text'))`},
		{"json", `return #redis.call('JSON.GET', 'doc')`},
	} {
		b.Run(script.name, func(b *testing.B) {
			s := convertible(b)
			sha, err := s.Do("SCRIPT", "LOAD", script.source)
			require.NoError(b, err)
			client, err := core(s).service.Open(session.Origin{Kind: session.RESP, User: core(s).service.Users.Default()})
			require.NoError(b, err)
			defer client.Close()
			var args [][]byte
			for word := range strings.FieldsSeq(fmt.Sprint("EVALSHA ", sha, " 2 hits:2 hits:1 1000000000 60000 1800000012345 1")) {
				args = append(args, []byte(word))
			}
			b.ReportAllocs()
			for b.Loop() {
				client.Out.Reset()
				if err := client.Run(args); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkReply times the conversions of a reply for REST and for Do.
func BenchmarkReply(b *testing.B) {
	s := convertible(b)
	for _, path := range []string{"get/text", "lrange/list/0/-1"} {
		b.Run(strings.Split(path, "/")[0], func(b *testing.B) {
			request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, "http://fakestash/"+path+"?_token="+s.Token(), nil)
			require.NoError(b, err)
			for b.Loop() {
				response, err := s.HTTPClient().Do(request)
				require.NoError(b, err)
				_, _ = io.Copy(io.Discard, response.Body)
				response.Body.Close()
			}
		})
	}
	b.Run("do", func(b *testing.B) {
		for b.Loop() {
			_, _ = s.Do("LRANGE", "list", 0, -1)
		}
	})
}
