package durable

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server/internal/db"
	"github.com/fakestash/fakestash/server/internal/session"
	"github.com/fakestash/fakestash/store/str"
)

func TestFullDiskRefusesWritesUntilThereIsRoom(t *testing.T) {
	dir := t.TempDir()
	j := open(t, dir, limits.PayAsYouGo())
	j.must("SET short 1 EX 1")
	j.reserve.Store(1 << 60)
	pushed := 0
	for j.try("RPUSH list element") == nil {
		pushed++
	}
	require.ErrorContains(t, j.try("RPUSH list element"), "MISCONF")
	require.ErrorContains(t, j.try("EVAL return(redis.call('DEL','list','and','a','long','list','of','others')) 0"), "the disk is full")
	j.must("MULTI")
	j.must("DEL list and a long list of others")
	require.ErrorContains(t, j.try("EXEC"), "the disk is full")
	require.Equal(t, fmt.Sprintf(":%d\r\n", pushed), j.must("LLEN list"))
	require.NoError(t, j.db.FastForward(time.Hour))
	require.NoError(t, j.db.SetTime(time.Unix(1e9, 0)))

	j.reserve.Store(headroom)
	j.must("RPUSH list element")
	j.close()
	j = open(t, dir, limits.PayAsYouGo())
	defer j.close()
	require.Equal(t, fmt.Sprintf(":%d\r\n", pushed+1), j.must("LLEN list"))
	require.Equal(t, ":0\r\n", j.must("EXISTS short"))
}

func TestLogHoldsWhatThePlanDecided(t *testing.T) {
	dir, plan := t.TempDir(), limits.PayAsYouGo()
	plan.StreamCount, plan.DataSize = 2, 1000
	j := open(t, dir, plan)
	for i := range 50 {
		j.must(fmt.Sprintf("SET key%d %s EX 100", i, strings.Repeat("v", 100))) // evicts at random
	}
	for range 5 {
		j.must("XADD s * f v")
	}
	j.must("XGROUP CREATE s g 0")
	j.must("XREADGROUP GROUP g c STREAMS s >")
	keys, pending := j.must("KEYS *"), j.must("XPENDING s g")
	require.Less(t, j.db.Keys.Count(), int64(20))
	require.Contains(t, pending, ":2\r\n")
	j.close()

	j = open(t, dir, limits.PayAsYouGo())
	defer j.close()
	require.Equal(t, keys, j.must("KEYS *"))
	require.Equal(t, pending, j.must("XPENDING s g"))
}

func TestLogHoldsABlockedCommandOnceServed(t *testing.T) {
	dir := t.TempDir()
	j := open(t, dir, limits.PayAsYouGo())
	blocked, err := j.service.Open(session.Origin{Kind: session.Direct})
	require.NoError(t, err)
	served := make(chan error)
	go func() { served <- blocked.Run(bytes.Fields([]byte("BLMOVE from to LEFT LEFT 0"))) }()
	j.must("RPUSH from a b")
	require.NoError(t, <-served)
	blocked.Close()
	j.close()

	j = open(t, dir, limits.PayAsYouGo())
	defer j.close()
	require.Equal(t, "*1\r\n$1\r\na\r\n", j.must("LRANGE to 0 -1"))
	require.Equal(t, "*1\r\n$1\r\nb\r\n", j.must("LRANGE from 0 -1"))
}

// Each write comes between the cut and the walk, and so must copy its own keys.
func TestCheckpointIsOfOneMoment(t *testing.T) {
	dir := t.TempDir()
	j := open(t, dir, limits.PayAsYouGo())
	j.must("MSET counter 1 old name source " + strings.Repeat("v", 10_000))
	j.must("SET expiring 1 EX 1")
	finish := j.beginCheckpoint()
	for _, command := range []string{"INCR counter", "INCR fresh", "RENAME old new", "COPY source copy"} {
		j.must(command)
	}
	require.NoError(t, j.db.Evict("source"))
	j.must("APPEND source !")
	require.NoError(t, j.db.FastForward(time.Minute))
	require.NoError(t, finish(nil))
	const read = "MGET counter fresh old new source copy expiring"
	want := j.must(read)
	j.close()

	j = open(t, dir, limits.PayAsYouGo())
	defer j.close()
	require.Equal(t, want, j.must(read))
}

func TestRecoveryImportsNoCommand(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(out), "internal/db\n")
	for _, forbidden := range []string{"internal/command\n", "internal/script\n", "fakestash/limits\n"} {
		require.NotContains(t, string(out), forbidden)
	}
}

func FuzzReplay(f *testing.F) {
	r := new(record)
	r.Put([]byte("k"), str.New([]byte("v")), 5)
	r.Patch([]byte("k"), 10, 2, []byte("abc"))
	r.Rename([]byte("k"), []byte("j"))
	r.SetTTL([]byte("j"), 7)
	r.Condemn(9)
	r.Remove([]byte("j"))
	r.Flush()
	f.Add(r.w.Buf)
	f.Add([]byte{stepKey, 1, 'k', stepEdit, 1, stepExpireFields, 0})
	f.Fuzz(func(t *testing.T, record []byte) {
		database := db.New(db.Config{Clock: new(db.Clock)})
		defer database.Close()
		_ = replay(database.NewTx(""), record, Settings{})
		require.Empty(t, database.Locks().Contended())
	})
}
