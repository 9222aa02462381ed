package session

import (
	"bytes"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server/internal/db"
	"github.com/fakestash/fakestash/store"
)

func TestAWriterDoesNotWaitForItsWaitersLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := startService(t)
		moved := make(chan string)
		go func() { moved <- reply(t, e, "BLMOVE queue busy LEFT LEFT 0") }()
		synctest.Wait()

		slow := e.DB.NewTx("slow")
		require.NoError(t, slow.Begin(store.ItsKeys, store.Key{Name: []byte("busy"), Access: store.Edit}))
		assert.Equal(t, ":1\r\n", reply(t, e, "RPUSH queue a"))
		require.NoError(t, slow.Commit())
		assert.Equal(t, "$1\r\na\r\n", <-moved)
	})
}

func startService(t *testing.T) *Service {
	s := NewService(Config{}, limits.PayAsYouGo(), db.Config{Clock: new(db.Clock)})
	s.DB.Start(nil)
	t.Cleanup(func() { assert.NoError(t, s.DB.Close()) })
	return s
}

// reply runs a command that must succeed, in a session of its own.
func reply(t *testing.T, service *Service, command string) string {
	s, err := service.Open(Origin{Kind: Direct})
	assert.NoError(t, err)
	defer s.Close()
	assert.NoError(t, s.Run(bytes.Fields([]byte(command))))
	return string(s.Out.Bytes())
}
