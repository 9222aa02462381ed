package concurrency

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/conformance/internal/wire"
	"github.com/fakestash/fakestash/server"
)

// chores touch every type and every kind of lock. A ? becomes one of three digits.
var chores = []string{
	"SET s? 1 PX 2", "INCR s?", "MGET s? s? s?", "MSET s? 1 s? 2", "RENAME s? s?", "BITOP OR {s}x s? s?",
	"HSET h? f? v", "HPEXPIRE h? 1 FIELDS 1 f?", "HGETALL h?", "HSCAN h? 0", "COPY h? h? REPLACE", "DUMP h?",
	"RPUSH l? a", "BLPOP l? l? 0.001", "BLMOVE l? l? LEFT RIGHT 0.001", "LRANGE l? 0 -1", "PEXPIRE l? 1",
	"SADD e? m?", "SMOVE e? e? m?", "SUNIONSTORE e? e? e?", "SRANDMEMBER e? -3", "SPOP e?",
	"ZADD z? ? m?", "BZPOPMIN z? z? 0.001", "ZUNIONSTORE z? 2 z? e?", "ZRANGE z? 0 -1", "ZRANK z? m?",
	"XADD x? MAXLEN 5 * f v", "XGROUP CREATE x? g 0 MKSTREAM", "XREADGROUP GROUP g c? BLOCK 1 NOACK STREAMS x? >",
	"XREAD BLOCK 1 STREAMS x? x? $ $", "XINFO STREAM x? FULL", "XGROUP DESTROY x? g",
	"JSON.SET j? $ [1,{}]", "JSON.ARRAPPEND j? $ ?", "JSON.GET j? $..*", "PFADD p? ?", "PFCOUNT p? p?",
	"DEL s? h? l? x?", "UNLINK z? j?", "TTL s?", "SCAN 0", "KEYS *", "RANDOMKEY", "DBSIZE", "FLUSHALL",
	"WATCH s? h?;MULTI;INCR s?;HGETALL h?;RPUSH l? a;EXEC", "MULTI;FLUSHDB;XADD x? * f v;EXEC",
	"EVAL return(redis.call('HGETALL','h?')) 0",
	"EVAL #!lua\tflags=allow-key-locking\nreturn(redis.call('RPUSH',KEYS[1],1)) 1 l?",
	"EVAL #!lua\tflags=allow-key-locking,no-writes\nreturn(redis.call('HGETALL',KEYS[1])) 1 h?",
	"SCRIPT FLUSH", "PUBLISH news ?", "CLIENT LIST", "CLIENT SETNAME n?", "INFO",
}

func drawChore(rng *rand.Rand) (commands [][]string) {
	chore := strings.Map(func(r rune) rune {
		if r == '?' {
			return '0' + rng.Int32N(3)
		}
		return r
	}, chores[rng.IntN(len(chores))])
	for command := range strings.SplitSeq(chore, ";") {
		args := strings.Split(command, " ")
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], "\t", " ")
		}
		commands = append(commands, args)
	}
	return commands
}

// Under -race this is the search for data races. Every client must finish its share.
func TestEverythingAtOnce(t *testing.T) {
	s := start(t, 2000)
	do(t, connect(t, s), "CONFIG", "SET", "notify-keyspace-events", "KEA")
	stop := repeat(
		evictor(t, s, "s0", "h0", "h1", "l0", "l1", "e0", "z0", "x0", "x1", "j0"),
		func() {
			s.FastForward(time.Millisecond)
			s.Locks()
			s.BiggestKeys(3)
			s.HoldLoad("h0").Release()
		},
		func() {
			c, err := s.Connect(3)
			if assert.NoError(t, err) {
				do(t, c, "PSUBSCRIBE", "*")
				assert.NoError(t, c.Send("BLPOP", "l0", "0"))
				assert.NoError(t, c.Close())
			}
		},
	)
	var running sync.WaitGroup
	for id := range uint64(12) {
		c := connect(t, s)
		rng := rand.New(rand.NewPCG(id, 0))
		running.Go(func() {
			for range scaled(500) {
				for _, args := range drawChore(rng) {
					reply, err := c.Do(args...)
					if !assert.NoError(t, err, args) || !assert.NotContains(t, reply.String(), "internal error", args) {
						return
					}
					if reply.Kind == wire.Error {
						assert.Regexp(t, "no such key|NOGROUP|BUSYGROUP|UNBLOCKED|requires the key|are the same|doesn't exist", reply.Text, args)
					}
				}
			}
		})
	}
	running.Wait()
	stop()

	// No lock is left held, and the totals have kept in step.
	require.Equal(t, "OK", do(t, connect(t, s), "FLUSHALL"))
	empty := s.Footprint()
	assert.Equal(t, [4]int64{}, [4]int64{empty.Keys, empty.ColdKeys, empty.Memory.Used, empty.Data.Used})
}

// The crowd's locks always overlap, so an unfair lock would never fall free.
func TestNoOneStarves(t *testing.T) {
	const spin = "\nfor _ = 1, 20000 do end"
	reader := []string{"EVAL", "#!lua flags=allow-key-locking,no-writes" + spin, "1", "k"}
	writer := []string{"EVAL", "#!lua flags=allow-key-locking" + spin, "1", "k"}
	for name, c := range map[string]struct{ crowd, loner []string }{
		"a writer among readers":        {reader, []string{"SET", "k", "v"}},
		"a reader among writers":        {writer, []string{"GET", "k"}},
		"a flush among readers":         {reader, []string{"FLUSHALL"}},
		"two keys among writers of one": {writer, []string{"MSET", "a", "v", "k", "v"}},
		"a reader among global scripts": {[]string{"EVAL", spin, "0"}, []string{"GET", "k"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, 0)
			var crowd []func()
			for range 8 {
				conn := connect(t, s)
				crowd = append(crowd, func() { assert.Equal(t, "nil", do(t, conn, c.crowd...)) })
			}
			defer repeat(crowd...)()
			for !slices.ContainsFunc(s.Locks(), func(l server.Lock) bool { return len(l.Holders)+len(l.Waiters) > 1 }) {
				runtime.Gosched()
			}
			loner := connect(t, s)
			for range scaled(8) {
				assert.NotEqual(t, "error", do(t, loner, c.loner...))
			}
		})
	}
}
