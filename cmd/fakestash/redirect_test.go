package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The Upstash hosts in this file are made up, and only ever text: nothing connects to them.

func TestRedirects(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{
		"DB=https://made-up.upstash.io/ OTHER=1":                                      "DB=<rest-url>",
		"DB=HTTPS://Made-Up.Upstash.IO:443/get/a?_token=secret":                       "DB=<rest-url>/get/a?_token=<token>",
		"DB=https://made-up.kv.vercel-storage.com":                                    "DB=<rest-url>",
		"BROKER=rediss://:secret@made-up.upstash.io:6379/0?ssl_cert_reqs=required":    "BROKER=<redis-url>",
		"DB=redis://default:secret@fly-made-up-search.upstash.io":                     "DB=<redis-url>",
		"DB=async+rediss://default:secret@made-up.upstash.io":                         "DB=async+<redis-url>",
		"DB=made-up.upstash.io:6379,other.upstash.io.":                                "DB=<host>:<port>,<host>",
		`DB={"url":"https://made-up.upstash.io"}`:                                     `DB={"url":"<rest-url>"}`,
		"DB_HOST=made-up.upstash.io DB_PASSWORD=s PORT=3000 SMTP_PASSWORD=s":          "DB_HOST=<host> DB_PORT=<port> DB_PASSWORD=<token>",
		"A_REST_URL=https://made-up.upstash.io A_TOKEN=s A_READ_ONLY_TOKEN=r A_TTL=5": "A_REST_URL=<rest-url> A_TOKEN=<token> A_READ_ONLY_TOKEN=<read-only-token>",
		"dbUrl2=https://made-up.upstash.io dbKey2=s dbKey3=s":                         "dbUrl2=<rest-url> dbKey2=<token>",
		"URL=https://made-up.upstash.io TOKEN=s API_KEY=s":                            "URL=<rest-url> TOKEN=<token>",
		"DB=rediss://default:one-long-secret@made-up.upstash.io X=one-long-secret":    "DB=<redis-url> X=<token>",
		"REDIS_URL=https://made-up.upstash.io REDIS_TOKEN=s":                          "REDIS_URL=<rest-url> REDIS_TOKEN=<token>",
		"STORAGE_KV_REST_API_URL=made-up.upstash.io":                                  "STORAGE_KV_REST_API_URL=<rest-url>",
		"DB=redis://localhost DB=rediss://made-up.upstash.io":                         "DB=<redis-url>",
		"UPSTASH_URL=https://made-up.upstash.io UPSTASH_VECTOR_REST_TOKEN=s":          "UPSTASH_URL=<rest-url>",

		"QSTASH_URL=https://qstash.upstash.io QSTASH_TOKEN=s Q=https://qstash-eu-central-1.upstash.io":  "",
		"V_URL=https://made-up-us1-vector.upstash.io V_TOKEN=s S=https://made-up-eu1-search.upstash.io": "",
		"K=made-up-us1-kafka.upstash.io:9092 A=https://api.upstash.com B=https://a.upstash.io.invalid":  "",
	} {
		assert.Equal(t, parseEnv(strings.ReplaceAll(want, " ", "\n")), redirects(settingsOf(strings.Fields(given))), given)
	}
}

func TestDotenvForms(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"export DB = 'https://made-up.upstash.io' # production",
		"\ufeffDB=\"https://made-up.upstash.io\"\r\nA=1\r\n",
		"\xff\xfe" + strings.Join(strings.Split("DB=https://made-up.upstash.io\n", ""), "\x00") + "\x00",
		"A=1\rDB=https://made-up.upstash.io#production\r",
		"DB=`https://made-up.upstash.io`",
		"DB: https://made-up.upstash.io",
		"A title, which loaders skip!\nDB=https://made-up.upstash.io\nB='unclosed",
		"PEM=\"one\ntwo\"\nDB=\"\nhttps://made-up.upstash.io\n\"",
		"DOMAIN=upstash.io\nDB=https://made-up.${DOMAIN}\n# OLD=https://old.upstash.io",
	} {
		path := filepath.Join(t.TempDir(), ".env")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		settings, err := readDotenv(path)
		require.NoError(t, err, text)
		assert.Equal(t, map[string]string{"DB": ourRESTURL}, redirects(settings), text)
	}
}

func (u user) write(name, text string) {
	path := filepath.Join(u.home, name)
	require.NoError(u.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(u.t, os.WriteFile(path, []byte(text), 0o600))
}

func TestRunRedirectsFilesAndHandsTheNamesDown(t *testing.T) {
	t.Parallel()
	u := newUser(t, "CACHE_HOST=made-up.upstash.io", "CACHE_PASSWORD=secret")
	u.write(".env.local", "STORAGE_KV_REST_API_URL=https://made-up.upstash.io\nSTORAGE_KV_REST_API_TOKEN=secret\nKEPT=1")
	u.write("apps/web/.env.test", "JOBS=rediss://default:secret@made-up.upstash.io:6379")
	u.write(".env.example", "SAMPLE=https://made-up.upstash.io")
	u.write(".env/bin/python", "")

	for _, nesting := range [][]string{{"run"}, {"run", self, "as-fakestash", "run"}} {
		got := u.run(append(nesting, self, "print-env")...)
		require.Zero(t, got.status, got.stderr)
		assert.NotRegexp(t, "secret|made-up|KEPT|SAMPLE", got.stdout+got.stderr)
		assert.Contains(t, got.stderr, ": CACHE_HOST, CACHE_PASSWORD, CACHE_PORT, JOBS, STORAGE_KV_REST_API_TOKEN, STORAGE_KV_REST_API_URL\n")
		env := parseEnv(got.stdout)
		assert.Equal(t, env[restURL], env["STORAGE_KV_REST_API_URL"])
		assert.Equal(t, env[restToken], env["STORAGE_KV_REST_API_TOKEN"])
		assert.Equal(t, env[redisURL], env["JOBS"])
		assert.Equal(t, env[redisURL], "redis://default:"+env["CACHE_PASSWORD"]+"@"+env["CACHE_HOST"]+":"+env["CACHE_PORT"])
	}
}

func TestRunRefusesAnUpstashLineThatItCannotRead(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(".env", "A=1\nMY-DB=rediss://default:secret@made-up.upstash.io")
	got := u.run("run", self, "print-env")
	assert.Equal(t, 1, got.status)
	assert.Empty(t, got.stdout)
	assert.Contains(t, got.stderr, ".env leads to Upstash: line 2")
	assert.NotContains(t, got.stderr, "secret")
}
