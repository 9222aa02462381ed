package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
)

// restCall returns a function that sends a request over a socket, and reads its answer.
func restCall(b *testing.B, method, url, token string, body []byte) func() {
	client := &http.Client{Transport: new(http.Transport)}
	b.Cleanup(client.CloseIdleConnections)
	return func() {
		request, err := http.NewRequestWithContext(b.Context(), method, url, bytes.NewReader(body))
		require.NoError(b, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := client.Do(request)
		require.NoError(b, err)
		defer response.Body.Close()
		if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK {
			b.Fatal(response.Status, err)
		}
	}
}

// restCompare runs REST and a baseline in turns, so that a busy machine slows both alike.
func restCompare(b *testing.B, turn int, rest, baseline func()) {
	var took [2]time.Duration
	for b.Loop() {
		for i, call := range []func(){rest, baseline} {
			began := time.Now()
			for range turn {
				call()
			}
			took[i] += time.Since(began)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(took[0])/float64(b.N*turn), "rest-ns")
	b.ReportMetric(float64(took[1])/float64(b.N*turn), "baseline-ns")
	b.ReportMetric(100*float64(took[1])/float64(took[0]), "%-of-baseline-rate")
}

// The baseline is an empty net/http handler.
func BenchmarkRESTGet(b *testing.B) {
	s := server.RunT(b)
	_, err := s.Do("SET", "key", "value")
	require.NoError(b, err)
	empty := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer empty.Close()
	restCompare(b, 100,
		restCall(b, http.MethodGet, s.RESTURL()+"/get/key", s.Token(), nil),
		restCall(b, http.MethodGet, empty.URL+"/get/key", s.Token(), nil))
}

// The baseline is the same 1,000 commands over TCP. Neither client parses its replies.
func BenchmarkRESTPipeline(b *testing.B) {
	var commands [][]string
	var request, replies []byte
	for i := range 500 {
		key := fmt.Sprintf("key:%04d", i)
		commands = append(commands, []string{"SET", key, "value"}, []string{"GET", key})
		request = fmt.Appendf(request, "*3\r\n$3\r\nSET\r\n$8\r\n%s\r\n$5\r\nvalue\r\n*2\r\n$3\r\nGET\r\n$8\r\n%[1]s\r\n", key)
		replies = append(replies, "+OK\r\n$5\r\nvalue\r\n"...)
	}
	body, err := json.Marshal(commands)
	require.NoError(b, err)
	s := server.RunT(b)
	conn, err := net.Dial("tcp", s.Addr())
	require.NoError(b, err)
	defer conn.Close()
	got := make([]byte, len(replies))
	restCompare(b, 10, restCall(b, http.MethodPost, s.RESTURL()+"/pipeline", s.Token(), body), func() {
		_, err := conn.Write(request)
		require.NoError(b, err)
		_, err = io.ReadFull(conn, got)
		require.NoError(b, err)
	})
	require.Equal(b, replies, got)
}
