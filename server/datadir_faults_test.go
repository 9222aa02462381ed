package server

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server/internal/durable/powercut"
	"github.com/fakestash/fakestash/server/internal/session"
)

// asClient runs commands under the plan's limits, and returns the last one's error.
func (s *dirServer) asClient(commands ...string) (err error) {
	client, err := core(s.Server).service.Open(session.Origin{User: core(s.Server).service.Users.Default()})
	if err != nil {
		return err
	}
	defer client.Close()
	for _, command := range commands {
		var args [][]byte
		for word := range strings.FieldsSeq(command) {
			args = append(args, []byte(word))
		}
		err = client.Run(args)
	}
	return err
}

func (s *dirServer) blockWorker() <-chan error {
	s.line("XGROUP CREATE jobs workers $ MKSTREAM")
	failed := make(chan error, 1)
	go func() { failed <- s.asClient("XREADGROUP GROUP workers w BLOCK 0 STREAMS jobs >") }()
	synctest.Wait()
	return failed
}

func TestDataDirOpensAfterABlockedReadLostItsStream(t *testing.T) {
	line := func(command string) func(*dirServer) { return func(s *dirServer) { s.line(command) } }
	for name, end := range map[string]func(*dirServer){
		"deleted": line("DEL jobs"), "flushed": line("FLUSHALL"), "destroyed": line("XGROUP DESTROY jobs workers"),
		"overwritten": line("SET jobs text"), "reset": func(s *dirServer) { s.Reset() },
		"expired": func(s *dirServer) {
			s.line("EXPIRE jobs 1")
			s.FastForward(time.Minute)
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := openDir(t, t.TempDir())
				failed := s.blockWorker()
				end(s)
				require.Error(t, <-failed)
				s.line("SET kept 1")
				want := s.Dump()
				s.reopen()
				assert.Equal(t, want, s.Dump())
			})
		})
	}
}

func TestDataDirKeepsNothingOfARefusedRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openDir(t, t.TempDir())
		failed := s.blockWorker()
		commands := append([]string{"MULTI"}, strings.Split(strings.Repeat("XADD jobs * f v;", 1000)+"EXEC", ";")...)
		require.NoError(t, s.asClient(commands...))
		require.ErrorContains(t, <-failed, "Pending Entries List limit")
		s.reopen()
		assert.Equal(t, "[0 <nil> <nil> <nil>]", s.line("XPENDING jobs workers"))
	})
}

func TestDataDirRevivesNoColdFieldUnderAnEarlierClock(t *testing.T) {
	fromBoth(t, func(t *testing.T, save func(*dirServer)) {
		s := openDir(t, t.TempDir())
		s.line("HSET h brief 1 lasting 2")
		s.line("HEXPIRE h 10 FIELDS 1 brief")
		require.NoError(t, s.Evict("h"))
		s.FastForward(time.Minute)
		save(s)
		s.reopen(WithManualClock(dirEpoch.Add(-time.Hour)))
		save(s)
		s.reopen(WithManualClock(dirEpoch.Add(-time.Hour)))
		assert.Equal(t, "[lasting 2]", s.line("HGETALL h"))
	})
}

func TestDataDirLeavesOutWhatCloseCutShort(t *testing.T) {
	for _, commands := range [][]string{
		{"EVAL redis.call('SET','half',1)redis.call('GET','cold') 0"},
		{"MULTI", "SET half 1", "EVAL redis.call('GET','cold') 0", "SET other 1", "EXEC"},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := openDir(t, t.TempDir())
			s.must("SET", "cold", strings.Repeat("v", 2<<20)) // enough for Close to want a checkpoint
			require.NoError(t, s.Evict("cold"))
			s.HoldLoad("cold")
			failed := make(chan error, 1)
			go func() { failed <- s.asClient(commands...) }()
			synctest.Wait()
			require.NoError(t, s.Close())
			require.ErrorIs(t, <-failed, session.ErrDrop)
			assert.Equal(t, []string{"cold"}, openDir(t, s.dir).Keys())
		})
	}
}

// Step n moves a value from key to key, so that a checkpoint or a log of mixed ages would show.
func powerStep(n int) []string {
	return []string{
		"MULTI", "INCR steps", "APPEND rover " + strings.Repeat(strconv.Itoa(n%10), 500), "RENAME rover moving", "RENAME moving rover",
		fmt.Sprintf("COPY rover slot%d REPLACE", n%7), fmt.Sprintf("XADD log MAXLEN 30 %d f %s", n, strings.Repeat("v", 4000)), "EXEC",
	}
}

func requirePowerSteps(t *testing.T, dir string, least int) {
	powercut.Watch(t, dir) // which spares it real syncs
	s := openDir(t, dir)
	defer s.Close()
	done, _ := strconv.Atoi(s.line("GET steps"))
	require.GreaterOrEqual(t, done, least)
	require.Equal(t, fmt.Sprint(500*done), s.line("STRLEN rover"))
	for n := done; n > max(0, done-7); n-- {
		require.Equal(t, fmt.Sprint(500*n), s.line(fmt.Sprint("STRLEN slot", n%7)))
	}
	require.Len(t, s.must("XRANGE", "log", "-", "+"), min(done, 30))
}

func TestDataDirSurvivesAPowerCutAtAnySync(t *testing.T) {
	dir := t.TempDir()
	plan := limits.PayAsYouGo()
	plan.Memory = 150_000
	folder := powercut.Watch(t, dir)
	var mu sync.Mutex
	var saved int // steps that a finished checkpoint covers
	images := map[string]int{}
	rng := rand.New(rand.NewPCG(1, 1))
	folder.OnSync(func() {
		mu.Lock()
		defer mu.Unlock()
		images[folder.Image(rng.Uint64N(4)*rng.Uint64())] = saved
	})
	s := openDir(t, dir, WithPlan(plan))
	for n := 1; n <= 90; n++ {
		require.NoError(t, s.asClient(powerStep(n)...))
		if n%20 == 0 {
			s.checkpoint()
			mu.Lock()
			saved = n
			mu.Unlock()
		}
	}
	require.NoError(t, s.Close())
	require.Greater(t, len(images), 50)
	images[folder.Image(0)] = 90
	for image, least := range images {
		requirePowerSteps(t, image, least)
	}
}

func TestDataDirLosesAtMostASecondToAPowerCut(t *testing.T) {
	dir := t.TempDir()
	folder := powercut.Watch(t, dir)
	var image string
	synctest.Test(t, func(t *testing.T) {
		s := openDir(t, dir)
		require.NoError(t, s.asClient(powerStep(1)...))
		time.Sleep(time.Second)
		image = folder.Image(0)
	})
	requirePowerSteps(t, image, 1)
}

func TestDataDirOpensALongStreamWithoutItsEntries(t *testing.T) {
	s := openDir(t, t.TempDir())
	require.NoError(t, s.Fill("log", Shape{Type: "stream", Count: 20_000, Size: 200}))
	want := s.line("XRANGE log - +")
	s.reopen()
	assert.Less(t, s.Footprint().Memory.Used, int64(200_000))
	assert.True(t, want == s.line("XRANGE log - +"))
	s.line("XTRIM log MAXLEN 100")
	want = s.line("XRANGE log - +")
	s.checkpoint()
	s.checkpoint() // which copies what is left out of a file that is mostly dead
	assert.True(t, want == s.line("XRANGE log - +"))
	require.NoError(t, s.Close())
	files, err := os.ReadDir(s.dir)
	require.NoError(t, err)
	for _, file := range files {
		info, _ := file.Info()
		assert.Less(t, info.Size(), int64(200_000), file.Name())
	}
}
