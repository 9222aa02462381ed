package engine

import (
	"bytes"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/str"
)

// poisoned makes the handlers that encode a value, such as DUMP's, panic.
type poisoned struct{ str.String }

func (*poisoned) Encode(*codec.Writer) { panic("poison") }

func TestAPanicBecomesAnErrorAndReleasesItsLocks(t *testing.T) {
	const failure = "-ERR internal error in fakestash: poison\r\n"
	for name, c := range map[string]struct {
		commands []string
		want     string
	}{
		"alone":               {[]string{"DUMP,bad"}, failure},
		"in a transaction":    {[]string{"MULTI", "INCR,n", "DUMP,bad", "INCR,n", "EXEC"}, "*3\r\n:1\r\n" + failure + ":2\r\n"},
		"in a script":         {[]string{"EVAL,return redis.call(unpack(ARGV)),0,DUMP,bad"}, "internal error in fakestash: poison"},
		"in a flagged script": {[]string{"EVAL,#!lua flags=allow-key-locking\nreturn redis.pcall(unpack(ARGV)),2,bad,k,DUMP,bad"}, failure},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				e, err := New(Config{Clock: new(Clock)}, limits.PayAsYouGo())
				require.NoError(t, err)
				defer e.Close()
				s, err := e.Open(Origin{User: e.Users.Default()})
				require.NoError(t, err)
				defer s.Close()
				run := func(commands ...string) string {
					for _, command := range commands {
						s.Out.Reset()
						_ = s.Run(bytes.Split([]byte(command), []byte(","))) // the reply holds the error
					}
					return string(s.Out.Bytes())
				}
				e.Keys.Put([]byte("bad"), new(poisoned), 0, 0)

				assert.Contains(t, run(c.commands...), c.want)
				assert.Empty(t, e.Locks.Snapshot())
				assert.Equal(t, ":1\r\n", run("DEL,bad,k"))
				assert.Equal(t, "+OK\r\n", run("FLUSHALL"))
			})
		})
	}
}
