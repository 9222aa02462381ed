// Package session tests what a text case cannot: logins with the server's own
// tokens, and connections that the server ends.
package session

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/conformance/internal/fake"
	"github.com/fakestash/fakestash/conformance/internal/wire"
	"github.com/fakestash/fakestash/server"
)

type client struct {
	*wire.Client
	t *testing.T
}

func connect(t *testing.T, s *server.Server) client {
	t.Helper()
	c, err := fake.Server{Server: s}.Connect(2)
	require.NoError(t, err)
	t.Cleanup(func() { c.Close() })
	return client{c, t}
}

// do returns a command's reply, in the notation of the cases.
func (c client) do(command string) string {
	c.t.Helper()
	v, err := c.Do(strings.Fields(command)...)
	require.NoError(c.t, err, command)
	return v.String()
}

func (c client) expect(command, want string) {
	c.t.Helper()
	require.Equal(c.t, want, c.do(command), command)
}

// awaitClose reads until the server closes the connection, and returns the number of replies on the way.
func (c client) awaitClose() (replies int) {
	c.t.Helper()
	for ; ; replies++ {
		if _, err := c.Receive(); err != nil {
			require.False(c.t, errors.Is(err, os.ErrDeadlineExceeded), "the connection stayed open")
			return replies
		}
	}
}

func noPermission(command string) string {
	return "-NOPERM this user has no permissions to run the '" + command + "' command or its subcommand"
}

func TestLoggingIn(t *testing.T) {
	const (
		noAuth    = "-NOAUTH Authentication required"
		wrongPass = "-WRONGPASS invalid username-password pair or user is disabled"
	)
	s := server.RunT(t, server.WithRequireAuth())
	c := connect(t, s)
	c.expect("PING", noAuth)
	assert.Contains(t, c.do("HELLO 3"), "-NOAUTH HELLO must be called")
	c.expect("HELLO 3 AUTH default wrong", wrongPass)
	c.expect("AUTH "+s.ReadOnlyToken(), wrongPass)
	c.expect("GET k", noAuth)

	c.expect("AUTH "+s.Token(), "+OK")
	c.expect("AUTH wrong", wrongPass)
	c.expect("ACL WHOAMI", `"default"`)

	c.expect("RESET", "+RESET")
	c.expect("GET k", noAuth)
	assert.Contains(t, c.do("HELLO 3 AUTH default "+s.Token()), `{"server" "redis" "version" "8.4.0" "proto" 3`)
	c.expect("QUIT", "+OK")
	c.awaitClose()
}

func TestTheReadOnlyUser(t *testing.T) {
	s := server.RunT(t)
	c := connect(t, s)
	c.expect("SET k v", "+OK")
	c.expect("AUTH default_ro "+s.ReadOnlyToken(), "+OK")
	for _, command := range []string{
		"PING", "ECHO a", "SELECT 0", "CLIENT SETNAME a", "INFO", "GET k", "TTL k", "DBSIZE", "WATCH k", "MULTI", "GET k", "EXEC",
	} {
		assert.NotRegexp(t, "^-[A-Z]", c.do(command), command)
	}
	for _, command := range []string{
		"set k w", "getdel k", "flushall", "scan 0", "keys *", "acl whoami", "config get *", "client list", "monitor",
		"publish c m", "eval return 0", "evalsha abc 0", "script flush", "function flush",
	} {
		c.expect(command, noPermission(strings.Fields(command)[0]))
	}
	c.expect("EVAL_RO return(redis.call('GET','k')) 0", `"v"`)
}

// ann connects as a new user with the given rules.
func ann(t *testing.T, s *server.Server, rules string) client {
	t.Helper()
	c := connect(t, s)
	token := strings.Trim(c.do("ACL GENTOKEN ann"), `"`)
	c.expect("ACL SETUSER ann on >"+token+" "+rules, "+OK")
	c.expect("AUTH ann "+token, "+OK")
	return c
}

func TestScriptsAndTransactionsKeepToTheRules(t *testing.T) {
	s := server.RunT(t)
	admin := connect(t, s)
	c := ann(t, s, "+@all -del ~mine &mine")
	for _, call := range []string{"'SET','other',1", "'DEL','mine'", "'PUBLISH','other',1"} {
		assert.Contains(t, c.do("EVAL return(redis.call("+call+")) 0"), "NOPERM", call)
	}

	c.expect("MULTI", "+OK")
	c.expect("SET mine 1", "+QUEUED")
	admin.expect("ACL SETUSER ann -set", "+OK")
	assert.Contains(t, c.do("EXEC"), "NOPERM")
	admin.expect("DBSIZE", "0")
}

func TestDeletingAUserEndsItsConnections(t *testing.T) {
	s := server.RunT(t)
	admin := connect(t, s)
	idle := ann(t, s, "+@all ~* &*")
	subscriber := ann(t, s, "")
	subscriber.expect("SUBSCRIBE c", `["subscribe" "c" 1]`)

	admin.expect("ACL DELUSER ann", "1")
	admin.expect("PUBLISH c m", "0")
	assert.Zero(t, subscriber.awaitClose())
	_ = idle.Send("SET", "k", "v") // fails if the connection has closed already
	idle.awaitClose()
	admin.expect("DBSIZE", "0")
}

func TestASubscriberThatNeverReadsIsDropped(t *testing.T) {
	s := server.RunT(t)
	publisher, slow, quick := connect(t, s), connect(t, s), connect(t, s)
	slow.expect("SUBSCRIBE c", `["subscribe" "c" 1]`)
	quick.expect("SUBSCRIBE c", `["subscribe" "c" 1]`)

	// The queue holds 32 MiB, and as much again may be on its way out.
	const messages = 70
	payload := strings.Repeat("x", 1<<20)
	for range messages {
		_, err := publisher.Call("PUBLISH", "c", payload)
		require.NoError(t, err)
		got, err := quick.Receive()
		require.NoError(t, err)
		require.Len(t, got.Items[2].Text, len(payload))
	}
	assert.Less(t, slow.awaitClose(), messages)
	assert.Contains(t, publisher.do("INFO stats"), "evicted_clients:1")
}
