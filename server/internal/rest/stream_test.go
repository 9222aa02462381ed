package rest_test

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
)

// listen opens an event stream as Upstash's TypeScript SDK does.
func (c client) listen(path string) io.ReadCloser {
	c.t.Helper()
	response, err := c.with("Accept", "text/event-stream").with("Upstash-Encoding", "base64").open("POST "+path, strings.NewReader("[]"))
	require.NoError(c.t, err)
	c.t.Cleanup(func() { response.Body.Close() })
	require.Equal(c.t, "text/event-stream", response.Header.Get("Content-Type"))
	return response.Body
}

func expect(t *testing.T, events io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	n, _ := io.ReadFull(events, got)
	require.Equal(t, want, string(got[:n]))
}

// https://github.com/hiett/serverless-redis-http/pull/39
func TestSubscribe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := start(t)
		channels, patterns := c.listen("/subscribe/room/a%2Fb"), c.listen("/psubscribe/r*")
		expect(t, channels, "data: subscribe,room,1\n\ndata: subscribe,a/b,2\n\n")
		expect(t, patterns, "data: psubscribe,r*,1\n\n")
		for range 24 * 60 { // no timeout ends a quiet stream, and it is never silent for long
			time.Sleep(time.Minute)
			expect(t, channels, ":\n\n")
			expect(t, patterns, ":\n\n")
		}
		c.ok("POST /publish/room/hi", "", `{"result":2}`)
		expect(t, channels, "data: message,room,hi\n\n")
		expect(t, patterns, "data: pmessage,r*,room,hi\n\n")

		require.NoError(t, channels.Close())
		synctest.Wait()
		c.ok("POST /publish/room/hi", "", `{"result":1}`)
		c.fails("POST /subscribe", "", 400, "ERR wrong number of arguments")
		c.ok("HEAD /subscribe/room", "", "")
	})
}

func TestAPayloadCannotForgeEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := start(t)
		events := c.listen("/subscribe/c")
		c.do("PUBLISH", "c", "a\r\n\rid: 7\nmessage,c,x\n b,c\n")
		expect(t, events, "data: subscribe,c,1\n\n"+
			"data: message,c,a\ndata: \ndata: id: 7\ndata:message,c,x\ndata:  b,c\ndata: \n\n")
	})
}

func TestMonitor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := start(t, server.WithManualClock(time.UnixMicro(1721284005242090)))
		events := c.listen("/monitor")
		c.send("POST /", `["GET","a\nb"]`)
		expect(t, events, "data: \"OK\"\n\n"+`data: 1721284005.242090 [0 memory:0] "GET" "a\nb"`+"\n\n")
	})
}

func TestASubscriberThatNeverReadsIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := start(t)
		events := c.listen("/subscribe/c")
		payload := strings.Repeat("x", 4<<20)
		for range 10 {
			c.do("PUBLISH", "c", payload)
			synctest.Wait()
		}
		assert.Equal(t, []any{"c", int64(0)}, c.do("PUBSUB", "NUMSUB", "c"))
		assert.Contains(t, c.do("INFO", "stats"), "evicted_clients:1\r\n")
		_, err := io.ReadAll(events)
		assert.Error(t, err)
	})
}

// The bubble fails the test if Close leaves a goroutine.
func TestCloseEndsStreams(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := start(t)
		events := c.listen("/monitor")
		require.NoError(t, c.Close())
		_, err := io.ReadAll(events)
		assert.Error(t, err)
	})
}
