package main

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestServe(t *testing.T) {
	t.Parallel()
	p := newUser(t).startServe("--limit", "key-size=4")
	env := p.variables()
	assert.Regexp(t, `^redis://default:`+env[restToken]+`@127\.0\.0\.1:\d+$`, env[redisURL])
	assert.Regexp(t, `^http://127\.0\.0\.1:\d+$`, env[restURL])
	assert.Equal(t, "+OK", send(env[redisURL], "SET k v"))
	assert.Contains(t, send(env[redisURL], "SET longer v"), "-ERR max key size")
	for _, note := range []string{"payg", "modelled", "lost when this process ends", "Read-only token"} {
		assert.Contains(t, p.notes(), note)
	}
}

func TestRequireAuth(t *testing.T) {
	t.Parallel()
	env := newUser(t).startServe("--require-auth", "--token", "Secret").variables()
	assert.Contains(t, send(env[redisURL], "GET k"), "-NOAUTH")
	assert.Equal(t, "+OK", send(env[redisURL], "AUTH Secret"))
}

func TestStartsAtOnceShareOneToken(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	first := u.startServe()
	others := []process{u.startServe(), u.startServe(), u.startServe()}
	token := first.variables()[restToken]
	for _, p := range append(others, u.startServe()) {
		assert.Equal(t, token, p.variables()[restToken])
	}
	assert.NotEqual(t, token, newUser(t).startServe().variables()[restToken])
}

func TestPortInUse(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	for flag, other := range map[string]string{"--addr": "--http-addr", "--http-addr": "--addr"} {
		got := newUser(t).run("serve", flag, taken.Addr().String(), other, "0")
		assert.Equal(t, 1, got.status)
		assert.Empty(t, got.stdout)
		assert.Regexp(t, taken.Addr().String()+`.*(already in use|Only one usage).* `+flag, got.stderr)
	}
}

func TestTLSCertificateIsKeptAndCanBeTrusted(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	roots := x509.NewCertPool()
	first := u.startServe("--tls")
	first.variables()
	certificate, err := os.ReadFile(regexp.MustCompile(`certificate in (.*)`).FindStringSubmatch(first.notes())[1])
	require.NoError(t, err)
	require.True(t, roots.AppendCertsFromPEM(certificate))

	second, err := url.Parse(u.startServe("--tls").variables()[redisURL])
	require.NoError(t, err)
	assert.Equal(t, "rediss", second.Scheme)
	conn, err := tls.Dial("tcp", second.Host, &tls.Config{RootCAs: roots})
	require.NoError(t, err)
	conn.Close()
}

func TestServeLinksToItsConsole(t *testing.T) {
	t.Parallel()
	p := newUser(t).startServe()
	env := p.variables()
	link := regexp.MustCompile(`Console +(\S+)`).FindStringSubmatch(p.notes())[1]
	assert.Contains(t, link, env[restToken])
	response, err := http.Get(link)
	require.NoError(t, err)
	defer response.Body.Close()
	assert.Equal(t, http.StatusOK, response.StatusCode)
}
