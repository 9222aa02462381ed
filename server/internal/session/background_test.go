package session

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server/internal/db"
	"github.com/fakestash/fakestash/store"
)

// The janitor has taken a key and not written it when a script gets the global lock and
// asks for that key. If the janitor then waits for anything behind that lock, neither goes on.
func TestAScriptNeverWaitsForAJanitorThatWaitsForIt(t *testing.T) {
	for _, waitsFor := range []string{"its share", "a blocked client"} {
		t.Run(waitsFor, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				e := startService(t)
				require.NoError(t, e.DB.Rest()) // so that the janitor, and not the reaper, finds the expired key
				reply(t, e, "SET oldest v")
				reply(t, e, "XADD brief * f v")
				reply(t, e, "EXPIRE brief 1")
				if waitsFor == "a blocked client" {
					go reply(t, e, "XREAD BLOCK 60000 STREAMS brief $")
				}
				time.Sleep(time.Minute / 2)
				for i := range 1000 {
					reply(t, e, fmt.Sprint("SET key", i, " v"))
				}

				resume := make(chan struct{})
				e.DB.Changed = func(*db.Change) { <-resume }
				e.DB.SetMemory(10_000)
				e.DB.Tier.Wake()
				go e.DB.Tier.Relieve()
				synctest.Wait()
				require.Positive(t, e.Keys.ColdKeys())

				script := make(chan string)
				go func() { script <- reply(t, e, "EVAL return(redis.call('GET','oldest')) 0") }()
				synctest.Wait()
				close(resume)
				assert.Equal(t, "$1\r\nv\r\n", <-script)
				time.Sleep(time.Minute)
			})
		})
	}
}

func TestBackgroundWorkFollowsTheClockBack(t *testing.T) {
	e := startService(t)
	require.NoError(t, e.DB.FastForward(time.Hour))
	reaper := e.DB.NewTx("(expire)")
	reaper.Share(true)
	require.NoError(t, e.DB.ResetClock())
	reply(t, e, "SET k v EX 600")
	reaper.TryKey("k")
	reaper.End()
	assert.Equal(t, "$1\r\nv\r\n", reply(t, e, "GET k"))
}

func TestMakingRoomPassesOverAStalledKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := startService(t)
		e.Eviction = true
		reply(t, e, "SET stalled v EX 600")
		for i := range 100 {
			reply(t, e, fmt.Sprint("SET key", i, " v"))
		}
		require.NoError(t, e.SetPlan(limits.Plan{DataSize: e.Keys.DataSize() - 1}))
		slow := e.DB.NewTx("slow")
		require.NoError(t, slow.Begin(store.ItsKeys, store.Key{Name: []byte("stalled"), Access: store.Edit}))
		began := time.Now()
		time.AfterFunc(time.Minute, slow.End)

		client, err := e.Open(Origin{Kind: REST, User: e.Users.Default()})
		require.NoError(t, err)
		defer client.Close()
		require.NoError(t, client.Run([][]byte{[]byte("INCR"), []byte("other")}))
		assert.Zero(t, time.Since(began))
		assert.EqualValues(t, 1, e.DB.Evicted.Load())
		time.Sleep(time.Hour)
	})
}

func TestAReusedSessionHasTheTime(t *testing.T) {
	e := NewService(Config{}, limits.PayAsYouGo(), db.Config{Clock: new(db.Clock)})
	defer e.DB.Close()
	importer, err := e.OpenImport()
	require.NoError(t, err)
	require.NoError(t, importer.RunImported([][]byte{[]byte("PING")}))
	importer.Close()
	e.DB.Start(nil)

	require.NoError(t, e.DB.FastForward(time.Hour))
	reply(t, e, "SET k v EX 600")
	entry := e.Keys.Peek([]byte("k"))
	assert.Greater(t, entry.ExpireAt(), e.DB.Clock.Now())
}
