package replay

import (
	"context"
	"net"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

func runNamed(t *testing.T, name string, overrides ...server.Option) []Result {
	scenarios, err := Select(name)
	require.NoError(t, err)
	return Run(t.Context(), scenarios, Options{overrides: overrides})
}

func runFunc(ctx context.Context, run func(*lab)) Result {
	return Run(ctx, []Scenario{{Name: "test", run: run}}, Options{})[0]
}

// runInBubble plays scenarios in time that moves only while everyone waits, so no machine is too slow for them.
func runInBubble(t *testing.T, scenarios ...Scenario) (results []Result) {
	synctest.Test(t, func(t *testing.T) { results = Run(t.Context(), scenarios, Options{inMemory: true}) })
	return results
}

func missedRows(r Result) (experiments []string) {
	for _, table := range r.Tables {
		for _, row := range table.Rows {
			if !row.Reproduced {
				experiments = append(experiments, row.Experiment)
			}
		}
	}
	return experiments
}

func TestLimitsReproduce(t *testing.T) {
	for _, r := range runNamed(t, "values,collections,streams") {
		assert.True(t, r.Reproduced, "%s: %s %v", r.Scenario, r.Error, missedRows(r))
		assert.NotEmpty(t, r.Tables)
	}
}

func TestABrokenLimitFails(t *testing.T) {
	for _, broken := range []struct {
		scenario string
		change   func(*limits.Plan)
		missed   []string
	}{
		{"values", func(p *limits.Plan) { p.RequestSize = 0 }, []string{"SET of 11 MB", "Bytes that GET then returns"}},
		{"values", func(p *limits.Plan) { p.RequestSize++ }, []string{"SET of 11 MB"}},
		{"streams", func(p *limits.Plan) { p.StreamCount = 0 }, []string{"With no COUNT"}},
		{"streams", func(p *limits.Plan) { p.PendingEntries = 500 }, []string{"Entries delivered", "The next read"}},
	} {
		plan := limits.PayAsYouGo()
		broken.change(&plan)
		results := runNamed(t, broken.scenario, server.WithPlan(plan))
		assert.Equal(t, []string{broken.scenario}, Failed(results))
		assert.Equal(t, broken.missed, missedRows(results[0]))
	}
}

func TestAnUnexpectedRefusalEndsTheScenario(t *testing.T) {
	plan := limits.PayAsYouGo()
	plan.DataSize = 100
	r := runNamed(t, "streams", server.WithPlan(plan))[0]
	assert.False(t, r.Reproduced)
	assert.Contains(t, r.Error, "DB capacity quota exceeded")
}

func TestTheStallIsJudgedByWhoWaits(t *testing.T) {
	for name, c := range map[string]struct {
		locking       server.Locking
		reload        time.Duration
		keyed, global bool // whether those rows reproduce
		others        server.SpanState
	}{
		"key locks":       {server.LockingKey, freeStall, true, false, ""},
		"one global lock": {server.LockingGlobal, freeStall, false, true, server.Waiting},
		"a short reload":  {server.LockingKey, time.Second, false, false, ""},
	} {
		var s stall
		r := runInBubble(t, Scenario{run: func(l *lab) {
			db := l.start(modelOff, server.WithLocking(c.locking))
			db.fillHash(bigKey, 10)
			db.evict(bigKey)
			time.AfterFunc(margin+c.reload, db.HoldLoad(bigKey).Release)
			s = db.watchStall(10, "stall")
		}})[0]
		require.Empty(t, r.Error, name)
		assert.Equal(t, [2]bool{c.keyed, c.global}, [2]bool{reproduced(s.underKeyLocks()), reproduced(s.underGlobalLock())}, name)
		stalls := map[string]server.SpanState{}
		for _, lane := range s.timeline.Lanes {
			stalls[lane.Name] = lane.LongestStall().State
		}
		assert.Equal(t, map[string]server.SpanState{
			"touches-big-hash": server.Reloading, "reads-big-hash": server.Waiting, "writes-big-hash": server.Waiting,
			"reads-small-hash": c.others, "reads-other-key": c.others, "writes-other-key": c.others,
		}, stalls, name)
	}
}

func TestTolerances(t *testing.T) {
	for _, c := range []struct {
		article, ours float64
		want          bool
	}{{1000, 1100, true}, {1000, 1101, false}, {1000, 899, false}, {2.8, 7.8, true}, {2.8, 7.9, false}} {
		assert.Equal(t, c.want, stallTolerance.near("", millis(c.article), millis(c.ours)).Reproduced, c)
	}
}

func TestRetriesAreBoundedAndReported(t *testing.T) {
	for misses, want := range map[int]Row{0: {Reproduced: true}, 1: {Reproduced: true, Retries: 1}, 9: {Retries: 4}} {
		r := runInBubble(t, Scenario{run: func(l *lab) {
			l.table("", "", l.retryRow(func() Row {
				misses--
				return Row{Reproduced: misses < 0}
			}))
		}})[0]
		assert.Equal(t, []Row{want}, r.Tables[0].Rows)
		assert.Equal(t, want.Reproduced, r.Reproduced)
	}
}

func TestAnInterruptLeavesNothingBehind(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	ctx, interrupt := context.WithCancel(t.Context())
	r := runFunc(ctx, func(l *lab) {
		db := l.start()
		db.fillHash(bigKey, 10)
		hold := db.HoldLoad(bigKey)
		l.together(func() { db.coldHLEN(10) }, func() {
			l.check(hold.AwaitWaiters(l.ctx, 1))
			interrupt()
		})
	})
	assert.Equal(t, context.Canceled.Error(), r.Error)
	assert.False(t, r.Reproduced)
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestRepliesArriveInPieces(t *testing.T) {
	replies := []string{"*3\r\n*2\r\n$4\r\n*1\r\n\r\n:5\r\n*-1\r\n$-1\r\n", "*0\r\n", "-ERR no\r\n"}
	ours, theirs := net.Pipe()
	defer ours.Close()
	go func() {
		for _, b := range []byte(strings.Join(replies, "")) {
			_, _ = theirs.Write([]byte{b}) // the reader notices a failure
		}
	}()
	var got []string
	runFunc(t.Context(), func(l *lab) {
		c := &client{lab: l, conn: ours}
		for range replies {
			got = append(got, string(c.read()))
		}
	})
	assert.Equal(t, replies, got)
}

func TestShardKeyIsTheArticles(t *testing.T) {
	assert.Equal(t, "sessions:960", shardKey("sessions", "user-42"))
}

func TestSelect(t *testing.T) {
	chosen, err := Select("STALL", "Value_Times, stall")
	require.NoError(t, err)
	require.Len(t, chosen, 2)
	assert.Equal(t, []string{"stall", "value-times"}, []string{chosen[0].Name, chosen[1].Name})

	for names, want := range map[string][]Scenario{"": Scenarios(), "stall,ALL": withLessons()} {
		chosen, err = Select(names)
		require.NoError(t, err)
		assert.Len(t, chosen, len(want))
	}

	_, err = Select("stall", "stal")
	require.ErrorContains(t, err, `unknown scenario "stal"`)
	for _, s := range Scenarios() {
		assert.ErrorContains(t, err, s.Name)
	}
}
