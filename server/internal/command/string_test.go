package command

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestCommonStringCommandsDoNotAllocate(t *testing.T) {
	c := newRig(t)
	for _, command := range []string{
		"SET k value", "SET k value EX 100", "SET k other XX GET", "MSET k a j b", "GET k", "GET none", "MGET k none", "INCR n",
		"EXISTS k", "TTL k", "SETBIT k 3 1", "PFADD sketch a", "PFCOUNT sketch",
	} {
		var err error
		args := bytes.Fields([]byte(command))
		assert.Zero(t, testing.AllocsPerRun(100, func() { err = c.try(args) }), command)
		assert.NoError(t, err, command)
	}
}

func TestOnlyASlowCommandOnABigValueExplainsALongPause(t *testing.T) {
	c := newRig(t)
	explains := func(command string) time.Duration {
		c.Client.explained = 0
		c.do(command)
		return c.Client.explained
	}
	assert.Zero(t, explains("SETRANGE k 10000000 x"))
	assert.Greater(t, explains("BITCOUNT k"), time.Second)
	assert.Equal(t, slowestFast, explains("STRLEN k"))
}
