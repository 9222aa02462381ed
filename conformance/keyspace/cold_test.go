package keyspace

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// A command that asked for the value would wait for the held reload, and time out.
func TestCommandsThatLeaveAColdKeyOnDisk(t *testing.T) {
	d := start(t)
	for _, command := range []string{
		"DEL k", "UNLINK k", "DELEX k", "EXISTS k", "TYPE k", "TOUCH k", "MEMORY USAGE k",
		"TTL k", "PEXPIRETIME k", "EXPIRE k 50", "EXPIRE k 0", "PERSIST k", "SCAN 0 TYPE string", "KEYS *", "RANDOMKEY",
		"SET k new", "SET k new XX KEEPTTL", "SETNX k new", "SETEX k 50 new", "MSET k new", "MSETNX k new", "MSETEX 1 k new",
		"RENAME other k", "RENAMENX other k", "COPY other k REPLACE", "BITOP NOT k other",
	} {
		d.run("MSETEX 2 k old other v EX 1000")
		require.NoError(t, d.Evict("k"))
		hold := d.HoldLoad("k")
		d.run(command)
		hold.Release()
	}
}
