package rest_test

import (
	"bytes"
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/internal/upstash"
	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

func TestRequestSizeBindsEachCommandAndReply(t *testing.T) {
	c := start(t, limited(func(p *limits.Plan) { p.RequestSize = 100 }))
	const over = "ERR max request size exceeded. Limit: 100 bytes, Actual: "
	fits, big := `["SET","k","`+strings.Repeat(`\n`, 96)+`"]`, `["SET","k","`+strings.Repeat("x", 97)+`"]`
	c.fails("POST /", big, 413, over+"101 ")
	c.fails("POST /set/k?NX", strings.Repeat("x", 97), 413, over+"103 ")
	c.fails("GET /set/k/"+strings.Repeat("x", 97)+"/", "", 413, over+"101 ")
	c.fails("POST /multi-exec", "["+fits+","+big+"]", 413, over+"101 ")
	assert.Zero(t, c.do("DBSIZE"))

	item := func(actual string) string {
		return `{"error":"` + over + actual + ` bytes. See https://upstash.com/docs/redis/troubleshooting/max_request_size_exceeded for details"}`
	}
	c.ok("POST /pipeline", "["+fits+","+big+","+fits+`,["GET","k"]]`, "["+okResult+","+item("101")+","+okResult+","+item("103")+"]")
	c.ok("GET /get/k", "", item("103"))
	c.ok("POST /multi-exec", `[["GET","k"],["DEL","k"]]`, "["+item("103")+`,{"result":1}]`)
}

// repeated reads as text, n times over.
func repeated(text []byte, n int) io.Reader {
	readers := make([]io.Reader, n)
	for i := range readers {
		readers[i] = bytes.NewReader(text)
	}
	return io.MultiReader(readers...)
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestAnOversizedCommandIsMeasuredButNotKept(t *testing.T) {
	c := start(t, limited(func(p *limits.Plan) { p.RequestSize = limits.KiB }))
	megabyte := bytes.Repeat([]byte("1"), 1e6)
	for _, form := range [][3]string{{"POST /set/k"}, {"POST /", `["SET","k","`, `"]`}, {"POST /", `["SET","k",`, `]`}} {
		var got answer
		allocated := allocatedBy(func() {
			got = c.upload(form[0], io.MultiReader(strings.NewReader(form[1]), repeated(megabyte, 20), strings.NewReader(form[2])))
		})
		assert.Equal(t, http.StatusRequestEntityTooLarge, got.status)
		assert.Contains(t, got.body, "Actual: 20000004 bytes")
		assert.Less(t, allocated, uint64(5e6), form)
	}
	c.fails("POST /", `["DEL"`+strings.Repeat(`,""`, 1<<20)+"]", 413, "ERR 1048577 arguments are more than")
}

func TestABigAnswerIsNotHeld(t *testing.T) {
	c := start(t)
	c.do("SET", "k", strings.Repeat("x", 1e6))
	allocated := allocatedBy(func() {
		response, err := c.open("POST /pipeline", strings.NewReader("["+strings.Repeat(`["GET","k"],`, 40)+`["PING"]]`))
		require.NoError(t, err)
		defer response.Body.Close()
		n, err := io.Copy(io.Discard, response.Body)
		require.NoError(t, err)
		assert.Greater(t, n, int64(40e6))
	})
	assert.Less(t, allocated, uint64(10e6))
}

func TestStatusOfAQuota(t *testing.T) {
	const fixed = "ERR This database has reached current Fixed plan limits"
	for _, quota := range []struct {
		change func(*limits.Plan)
		status int
		text   string
	}{
		{func(p *limits.Plan) { p.MonthlyCommands = 1 }, 400, "ERR max requests limit exceeded"},
		{func(p *limits.Plan) { p.DataSize = 1 }, 400, "ERR DB capacity quota exceeded"},
		{func(p *limits.Plan) { p.DataSize, p.Fixed = 1, true }, 403, fixed},
		{func(p *limits.Plan) { p.Bandwidth = 1 }, 403, fixed},
	} {
		c := start(t, limited(quota.change))
		c.ok("GET /set/k/v", "", okResult)
		c.fails("GET /set/k/w", "", quota.status, quota.text)
		c.fails("POST /multi-exec", `[["SET","k","w"]]`, quota.status, quota.text)
		got := c.send("POST /pipeline", `[["SET","k","w"]]`)
		assert.Equal(t, http.StatusOK, got.status)
		assert.Contains(t, got.body, `[{"error":"`+quota.text)
	}
}

func TestAPipelinePaysOneModelledRoundTrip(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := start(t, server.WithLatency(server.LatencyFull))
		began := time.Now()
		c.send("POST /pipeline", `[["GET","a"],["GET","b"],["GET","c"]]`)
		assert.Equal(t, upstash.RoundTrip, time.Since(began).Truncate(upstash.RoundTrip))
	})
}

func TestAClientThatStallsIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := start(t)
		c.do("SET", "k", strings.Repeat("x", 5e6))
		response, err := c.open("GET /get/k", nil)
		require.NoError(t, err)
		defer response.Body.Close()
		time.Sleep(2 * time.Minute)
		_, err = io.ReadAll(response.Body)
		assert.ErrorIs(t, err, io.ErrUnexpectedEOF)

		conn, err := c.HTTPClient().Transport.(*http.Transport).DialContext(t.Context(), "", "")
		require.NoError(t, err)
		defer conn.Close()
		began := time.Now()
		_, err = io.WriteString(conn, "GET /ping HTTP/1.1\r\n")
		require.NoError(t, err)
		_, err = io.ReadAll(conn)
		require.NoError(t, err)
		assert.Equal(t, 10*time.Second, time.Since(began))
	})
}

func TestAHugeHeaderIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := start(t).send("GET /get/"+strings.Repeat("k", 1<<20+8<<10), "")
		assert.Equal(t, http.StatusRequestHeaderFieldsTooLarge, got.status)
	})
}

func TestALongStallDoesNotCutAnAnswerShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := start(t)
		big := strings.Repeat("x", 300<<10)
		c.do("MSET", "big", big, "cold", "v")
		require.NoError(t, c.Evict("cold"))
		time.AfterFunc(2*time.Minute, c.HoldLoad("cold").Release)
		got := c.send("POST /pipeline", `[["GET","big"],["GET","cold"]]`)
		assert.Equal(t, `[{"result":""},{"result":"v"}]`, strings.Replace(got.body, big, "", 1))
	})
}
