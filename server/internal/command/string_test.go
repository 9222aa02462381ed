package command

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server/internal/resp"
	"github.com/fakestash/fakestash/store"
)

// deafEngine ignores changes, and can do nothing else.
type deafEngine struct{ Engine }

func (deafEngine) Created([]byte)                      {}
func (deafEngine) Changed([]byte, store.Value, string) {}

func TestCommonStringCommandsDoNotAllocate(t *testing.T) {
	c := &Call{Client: new(Client), Database: new(Database), Engine: deafEngine{}, Plan: new(limits.PayAsYouGo()), Out: new(resp.Reply)}
	for _, command := range []string{
		"SET k value", "SET k other XX GET", "MSET k a j b", "GET k", "GET none", "MGET k none", "INCR n",
		"EXISTS k", "TTL k", "SETBIT k 3 1", "PFADD sketch a", "PFCOUNT sketch",
	} {
		var err error
		c.Args = bytes.Fields([]byte(command))
		c.Spec, err = Lookup(c.Args)
		require.NoError(t, err)
		keys := make([]Key, 0, 4)
		assert.Zero(t, testing.AllocsPerRun(100, func() {
			c.Out.Reset()
			keys = c.Spec.AppendKeys(keys[:0], c.Args)
			err = c.Run()
		}), command)
		assert.NoError(t, err, command)
	}
}

func TestOnlyASlowCommandOnABigValueExplainsALongPause(t *testing.T) {
	c := &Call{Client: new(Client), Database: new(Database), Engine: deafEngine{}, Plan: new(limits.PayAsYouGo()), Out: new(resp.Reply)}
	explains := func(command string) time.Duration {
		var err error
		c.Args, c.Client.explained = bytes.Fields([]byte(command)), 0
		c.Spec, err = Lookup(c.Args)
		require.NoError(t, err)
		require.NoError(t, c.Run())
		return c.Client.explained
	}
	assert.Zero(t, explains("SETRANGE k 10000000 x"))
	assert.Greater(t, explains("BITCOUNT k"), time.Second)
	assert.Equal(t, slowestFast, explains("STRLEN k"))
}
