package cases

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/conformance/internal/stock"
)

func loadText(t *testing.T, text string) (*file, error) {
	path := filepath.Join(t.TempDir(), "cases.txt")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return load(path)
}

func TestRecording(t *testing.T) {
	const kept = `
== marked
upstash https://example.com
> COPY k k
0
== a wrong pattern
> ECHO b
"a"...
`
	f, err := loadText(t, `== recorded
repeat=2 save=n> ZADD z ${i} m${i}
# a comment
> ZSCORE z m${n}
"stale"
resp3 "stale"
> ZRANGE z 0 0 WITHSCORES
send on=b> BLPOP l 0
> RPUSH l a
on=b>
scan> ZSCAN z 0 COUNT 1
> ZCARD z
1..5`+kept)
	require.NoError(t, err)
	fresh := redisTargets(t)
	require.ErrorContains(t, f.cases[0].check(fresh(f.cases[0]), 2), "no reply is written")
	require.ErrorContains(t, f.record(fresh), "a pattern is never rewritten")

	text, err := os.ReadFile(f.path)
	require.NoError(t, err)
	assert.Equal(t, `== recorded
repeat=2 save=n> ZADD z ${i} m${i}
1
# a comment
> ZSCORE z m${n}
,1
> ZRANGE z 0 0 WITHSCORES
["m0" "0"]
resp3 [["m0" ,0]]
send on=b> BLPOP l 0
> RPUSH l a
1
on=b>
["l" "a"]
scan> ZSCAN z 0 COUNT 1
["m0" "0" "m1" "1"]
> ZCARD z
1..5`+kept, string(text))
}

func TestMistakesInAFileAreNamed(t *testing.T) {
	for text, message := range map[string]string{
		"> PING":                         ":1: start a case",
		"== a":                           "has no commands",
		"== a\nsorted> PING":             `:2: unknown mark "sorted"`,
		"== a\n> PING\nPONG":             ":3: expected a reply",
		"== a\n> PING\n+PONG\n+PONG":     ":4: a second reply",
		"== a\nlimit key-size 1\n> PING": "needs an `upstash SOURCE` line",
	} {
		_, err := loadText(t, text)
		assert.ErrorContains(t, err, message)
	}
}

func TestRemoteDatabaseIsLeftAsFound(t *testing.T) {
	addr := stock.Start(t, "--requirepass", "p@ss")
	r, err := parseRemote("redis://default:p%40ss@" + addr)
	require.NoError(t, err)
	owner, err := r.connect(3)
	require.NoError(t, err)
	defer owner.Close()
	call := func(args ...string) string {
		reply, err := owner.Call(args...)
		require.NoError(t, err)
		return reply.Text
	}

	require.NoError(t, r.borrow(func(target) { call("SET", "left", "over") }))
	assert.Equal(t, "0", call("DBSIZE"))

	for _, db := range []string{"0", "1"} {
		call("SELECT", db)
		call("SET", "precious", "data")
		require.ErrorIs(t, r.borrow(func(target) { t.Error("ran on a database in use") }), errNotEmpty)
		assert.Equal(t, "data", call("GETDEL", "precious"))
	}

	r.auth = []string{"AUTH", "wrong"}
	assert.ErrorContains(t, r.borrow(func(target) {}), "WRONGPASS")
}

func TestRemoteAddress(t *testing.T) {
	r, err := parseRemote(` "rediss://:secret@db.example" `)
	require.NoError(t, err)
	assert.Equal(t, remote{"db.example:6379", true, []string{"AUTH", "secret"}}, r)
	for _, address := range []string{"https://db.example", "redis://:secret@db.example/2", "redis://:secret@db.example:x"} {
		_, err := parseRemote(address)
		assert.Equal(t, errAddress, err)
	}
}
