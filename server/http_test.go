package server

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func httpGet(t *testing.T, client *http.Client, url string) string {
	t.Helper()
	response, err := client.Get(url)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(body)
}

func TestEnvNamesTheServer(t *testing.T) {
	s := RunT(t, WithToken("a+b/c@"), WithReadOnlyToken("r"))
	assert.Equal(t, []string{
		"REDIS_URL=redis://default:a+b%2Fc%40@" + s.Addr(),
		"UPSTASH_REDIS_REST_URL=" + s.RESTURL(), "UPSTASH_REDIS_REST_TOKEN=a+b/c@",
		"KV_REST_API_URL=" + s.RESTURL(), "KV_REST_API_TOKEN=a+b/c@", "KV_REST_API_READ_ONLY_TOKEN=r",
	}, s.Env())
	assert.JSONEq(t, `{"result":"PONG"}`, httpGet(t, http.DefaultClient, s.RESTURL()+"/ping?_token=a+b/c@"))
	assert.Contains(t, RunT(t, WithTLS(new(tls.Config))).Env()[0], "REDIS_URL=rediss://")
	for addr, want := range map[string]string{"[::]:1": "127.0.0.1:1", "0.0.0.0:1": "127.0.0.1:1", "[::1]:1": "[::1]:1"} {
		assert.Equal(t, want, reachable(addr))
	}
}

func TestHTTPAddrIsTakenAtStartAndFreedAtClose(t *testing.T) {
	s := RunT(t)
	addr := strings.TrimPrefix(s.RESTURL(), "http://")
	_, err := Start(WithHTTPAddr(addr))
	require.ErrorContains(t, err, addr)
	require.NoError(t, s.Close())
	l, err := net.Listen("tcp", addr)
	require.NoError(t, err)
	require.NoError(t, l.Close())
}

func TestHTTPRoutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := RunT(t, WithConsole(func(*Server) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "the page") })
		})).HTTPClient()
		for _, path := range []string{"/_fakestash", "/_fakestash/", "/_fakestash/console/app.js"} {
			assert.Equal(t, "the page", httpGet(t, client, "https://eu1.example"+path))
		}
		assert.NotEqual(t, "the page", httpGet(t, client, "http://fakestash/_fakestash/report"))
		assert.Contains(t, httpGet(t, client, "http://fakestash/_fakestashed"), "WRONGPASS")
		assert.Contains(t, httpGet(t, RunT(t).HTTPClient(), "http://fakestash/_fakestash/"), "fakestash serve")
	})
}

func TestDropHTTPKeepsTheAddress(t *testing.T) {
	s := RunT(t, WithToken("t"))
	stream, err := http.Get(s.RESTURL() + "/monitor?_token=t")
	require.NoError(t, err)
	defer stream.Body.Close()
	s.dropHTTP()
	_, err = io.ReadAll(stream.Body)
	require.Error(t, err)
	assert.JSONEq(t, `{"result":"PONG"}`, httpGet(t, http.DefaultClient, s.RESTURL()+"/ping?_token=t"))
}
