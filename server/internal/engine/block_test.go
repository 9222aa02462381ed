package engine

import (
	"bytes"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/store"
)

func TestAWriterDoesNotWaitForItsWaitersLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, err := New(Config{Clock: new(Clock)}, limits.Plan{})
		require.NoError(t, err)
		defer e.Close()
		run := func(command string) string {
			s, err := e.Open(Origin{Kind: Direct})
			assert.NoError(t, err)
			defer s.Close()
			assert.NoError(t, s.Run(bytes.Fields([]byte(command))))
			return string(s.Out.Bytes())
		}
		moved := make(chan string)
		go func() { moved <- run("BLMOVE queue busy LEFT LEFT 0") }()
		synctest.Wait()

		var slow store.Owner
		slow.Want(false)
		slow.WantKey([]byte("busy"), true)
		e.Locks.Acquire(&slow)
		assert.Equal(t, ":1\r\n", run("RPUSH queue a"))
		e.Locks.Release(&slow)
		assert.Equal(t, "$1\r\na\r\n", <-moved)
	})
}
