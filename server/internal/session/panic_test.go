package session

import (
	"bytes"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/page"
	"github.com/fakestash/fakestash/store/stream"
)

// poisoned returns a stream whose entries are on a disk that panics.
func poisoned() store.Value {
	s := new(stream.Stream)
	s.Add(stream.ID{Ms: 1}, [][]byte{{'f'}, {'v'}})
	s.Seal()
	for p := range s.Pages() {
		p.SavedAs(poison{}, 1)
	}
	s.Shed()
	return s
}

type poison struct{}

func (poison) Read(page.ID, int) ([]byte, error) { panic("poison") }
func (poison) Retire(page.ID)                    {}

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
				e := startService(t)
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
				bad, tx := store.Key{Name: []byte("bad"), Access: store.Replace}, e.DB.NewTx("")
				require.NoError(t, tx.Begin(store.ItsKeys, bad))
				tx.Put(bad.Name, poisoned(), 0, event.Silent)
				require.NoError(t, tx.Commit())

				assert.Contains(t, run(c.commands...), c.want)
				assert.Empty(t, e.DB.Locks().Contended())
				assert.Equal(t, ":1\r\n", run("DEL,bad,k"))
				assert.Equal(t, "+OK\r\n", run("FLUSHALL"))
			})
		})
	}
}
