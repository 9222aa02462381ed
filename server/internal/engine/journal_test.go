package engine

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/store/codec"
)

// journaled is one client of an engine on a data directory.
type journaled struct {
	*Session
	t     testing.TB
	close func()
}

func openJournaled(t testing.TB, dir string, plan limits.Plan) journaled {
	e, err := New(Config{
		Clock: ManualClock(time.Unix(1e9, 0)), Token: "t", ReadOnlyToken: "r", DataDir: dir, Eviction: true,
	}, plan)
	require.NoError(t, err)
	s, err := e.Open(Origin{Kind: RESP, User: e.Users.Default()})
	require.NoError(t, err)
	return journaled{s, t, func() {
		s.Close()
		require.NoError(t, e.Close())
	}}
}

func (j journaled) try(command string) error {
	j.Out.Reset()
	return j.Run(bytes.Fields([]byte(command)))
}

func (j journaled) must(command string) string {
	j.t.Helper()
	require.NoError(j.t, j.try(command))
	return string(j.Out.Bytes())
}

func TestFullDiskRefusesWritesUntilThereIsRoom(t *testing.T) {
	dir := t.TempDir()
	j := openJournaled(t, dir, limits.PayAsYouGo())
	j.must("SET short 1 EX 1")
	log := j.e.journal.dir.Log
	room := log.Room
	log.Room = func(int64) error { return errors.New("the disk is full") }
	pushed := 0
	for j.try("RPUSH list element") == nil {
		pushed++
	}
	require.ErrorContains(t, j.try("RPUSH list element"), "MISCONF")
	require.ErrorContains(t, j.try("EVAL return(redis.call('DEL','list')) 0"), "the disk is full")
	j.must("MULTI")
	j.must("DEL list")
	require.ErrorContains(t, j.try("EXEC"), "the disk is full")
	require.Equal(t, fmt.Sprintf(":%d\r\n", pushed), j.must("LLEN list"))
	require.NoError(t, j.e.FastForward(time.Hour))
	require.NoError(t, j.e.SetTime(time.Unix(1e9, 0)))

	require.NoError(t, log.Reserve(0, 0)) // which orders the change below after the reaper's appends
	log.Room = room
	j.must("RPUSH list element")
	j.close()
	j = openJournaled(t, dir, limits.PayAsYouGo())
	defer j.close()
	require.Equal(t, fmt.Sprintf(":%d\r\n", pushed+1), j.must("LLEN list"))
	require.Equal(t, ":0\r\n", j.must("EXISTS short"))
}

func TestJournalHoldsWhatThePlanDecided(t *testing.T) {
	dir, plan := t.TempDir(), limits.PayAsYouGo()
	plan.StreamCount, plan.DataSize = 2, 1000
	j := openJournaled(t, dir, plan)
	for i := range 50 {
		j.must(fmt.Sprintf("SET key%d %s EX 100", i, strings.Repeat("v", 100))) // evicts at random
	}
	for range 5 {
		j.must("XADD s * f v")
	}
	j.must("XGROUP CREATE s g 0")
	j.must("XREADGROUP GROUP g c STREAMS s >")
	keys, pending := j.must("KEYS *"), j.must("XPENDING s g")
	require.Less(t, j.e.Keys.Count(), int64(20))
	require.Contains(t, pending, ":2\r\n")
	j.close()

	j = openJournaled(t, dir, limits.PayAsYouGo())
	defer j.close()
	require.Equal(t, keys, j.must("KEYS *"))
	require.Equal(t, pending, j.must("XPENDING s g"))
}

func TestJournalHoldsABlockedCommandOnceServed(t *testing.T) {
	dir := t.TempDir()
	j := openJournaled(t, dir, limits.PayAsYouGo())
	blocked, err := j.e.Open(Origin{Kind: Direct})
	require.NoError(t, err)
	served := make(chan error)
	go func() { served <- blocked.Run(bytes.Fields([]byte("BLMOVE from to LEFT LEFT 0"))) }()
	j.must("RPUSH from a b")
	require.NoError(t, <-served)
	blocked.Close()
	j.close()

	j = openJournaled(t, dir, limits.PayAsYouGo())
	defer j.close()
	require.Equal(t, "*1\r\n$1\r\na\r\n", j.must("LRANGE to 0 -1"))
	require.Equal(t, "*1\r\n$1\r\nb\r\n", j.must("LRANGE from 0 -1"))
}

// Each write comes between the cut and the walk, and so must copy its own keys.
func TestCheckpointIsOfOneMoment(t *testing.T) {
	dir := t.TempDir()
	j := openJournaled(t, dir, limits.PayAsYouGo())
	j.must("MSET counter 1 old name source " + strings.Repeat("v", 10_000))
	j.must("SET expiring 1 EX 1")
	snapshot, err := j.e.cut()
	require.NoError(t, err)
	for _, command := range []string{"INCR counter", "INCR fresh", "RENAME old new", "COPY source copy"} {
		j.must(command)
	}
	j.e.Tier.Keys.Detach("source", 0) // its copy is still with the snapshot
	j.must("APPEND source !")
	require.NoError(t, j.e.FastForward(time.Minute))
	require.NoError(t, snapshot.Save(t.Context()))
	const read = "MGET counter fresh old new source copy expiring"
	want := j.must(read)
	j.close()

	j = openJournaled(t, dir, limits.PayAsYouGo())
	defer j.close()
	require.Equal(t, want, j.must(read))
}

func FuzzReplay(f *testing.F) {
	w := codec.Writer{Buf: []byte{0, stepCommand, 0, 0}}
	writeStrings(&w, []string{"LPUSH", "k", "v"})
	f.Add(append(w.Buf, stepExpiredFields, 1, 'k', stepDiscard, 1, 'k', stepClock, 0, 0, 0, stepUsers, 0))
	f.Add([]byte{0, stepCommand, 0, 0, 0})
	f.Fuzz(func(t *testing.T, record []byte) {
		j := openJournaled(t, "", limits.PayAsYouGo())
		defer j.close()
		p := replay{Session: j.Session}
		p.Session.plan = &p.plan
		_ = p.record(record)
		require.Empty(t, j.e.Locks.Snapshot())
	})
}
