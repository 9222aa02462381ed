package hostile

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/conformance/internal/fake"
	"github.com/fakestash/fakestash/conformance/internal/wire"
	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

// words expands a command that is written as a [greedy] one is.
func words(command string) []string { return greedy{command: command}.args() }

// numbered returns a command followed by n groups of words, each with its number in place of #.
func numbered(command string, n int, group string) []string {
	args := words(command)
	each := strings.Fields(group)
	for i := range n {
		for _, word := range each {
			args = append(args, strings.ReplaceAll(word, "#", strconv.Itoa(i)))
		}
	}
	return args
}

// each returns n commands, each with its number in place of #.
func each(n int, command string) (program [][]string) {
	for i := range n {
		program = append(program, strings.Fields(strings.ReplaceAll(command, "#", strconv.Itoa(i))))
	}
	return program
}

func last(replies []wire.Value) string { return fmt.Sprintf("%.300v", replies[len(replies)-2]) } // before QUIT's

// Time stands still in a bubble, so only the modelled work can stop these scripts.
func TestAScriptStopsAtTheFirstHeavyCallPastItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plan := limits.PayAsYouGo()
		plan.ScriptTime = 50 * time.Microsecond
		s := server.RunT(t, server.WithPlan(plan), server.WithLatency(server.LatencyOff))
		exchange(t, s, append(bigKeys(),
			numbered("RPUSH list", elements, "#"), numbered("MSET", 5000, "key# v"), numbered("GEOADD places", 1000, "1 1 #"),
			numbered("ZADD doomed", 5000, "1 #"), numbered("RPUSH queue", elements, "#"), words("SETRANGE zeros 1000000 x"),
			numbered("ARINSERT slots", elements, "#"), words("RPUSH same x*50000")))
		calls := func(command string) (outcome, made string) {
			const loop = "for i = 1, 3 do redis.call('INCR', 'calls') redis.call(unpack(ARGV)) end return 'finished'"
			replies := exchange(t, s, [][]string{{"DEL", "calls", "new"}, append([]string{"EVAL", loop, "0"}, words(command)...), {"GET", "calls"}})
			return replies[1].Text, replies[2].Text
		}
		for _, command := range []string{
			"ZUNIONSTORE new 1 scores", "ZINTERSTORE new 2 scores members", "ZDIFFSTORE new 2 scores members", "ZDIFF 2 scores members",
			"ZINTERCARD 2 scores members", "ZRANGESTORE new scores 0 -1", "ZREMRANGEBYRANK doomed 0 -1",
			"SUNIONSTORE new members", "SINTERCARD 1 members", "SDIFF members members", "SUNIONCARD 1 members APPROX",
			"SSCAN members 0 MATCH x COUNT 100000", "KEYS x", "SCAN 0 MATCH x", "COPY members new",
			"LPOS list x", "LREM list 0 x", "LINSERT list BEFORE x y", "LTRIM queue 0 0",
			"BITOP NOT new wide", "BITCOUNT wide", "BITPOS zeros 1", "DIGEST wide", "SETRANGE new 1000000 x",
			"GEOSEARCH places FROMLONLAT 1 1 BYRADIUS 1 km COUNT 1", "JSON.GET numbers $..x",
			"ARGREP slots - + EXACT x", "AROP slots 0 99999 SUM", "AROP slots 0 99999 MATCH x",
		} {
			outcome, made := calls(command)
			assert.Contains(t, outcome, "execution timed out", command)
			assert.Equal(t, "1", made, command)
		}
		for _, command := range []string{
			"ZRANGE scores 0 0", "ZINTERCARD 2 scores members LIMIT 1", "ZINTERSTORE new 2 scores missing", "SINTER members missing",
			"SINTERCARD 1 members LIMIT 1", "SDIFF missing members", "SSCAN members 0 COUNT 1", "SRANDMEMBER members",
			"LINDEX list 25000", "LPOS list 1", "LPOS list 49999 RANK -1", "LREM same 1 x", "LTRIM list 0 -1",
			"BITCOUNT wide 0 10", "BITPOS wide 1", "SETRANGE wide 10 x", "GETRANGE wide 0 1", "JSON.GET numbers $[1]",
			"ARGREP slots - + MATCH 1 LIMIT 1", "AROP slots 0 99999 USED", "ARINFO slots FULL", "ARLASTITEMS slots 2",
		} {
			outcome, _ := calls(command)
			assert.Equal(t, "finished", outcome, command)
		}
	})
}

func TestAScriptsWaitsForReloadsDoNotCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := server.RunT(t)
		for i := range 5 {
			key := strconv.Itoa(i)
			exchange(t, s, [][]string{{"SETRANGE", key, "5000000", "x"}})
			require.NoError(t, s.Evict(key))
			time.AfterFunc(time.Duration(i+1)*time.Second, s.HoldLoad(key).Release)
		}
		replies := exchange(t, s, [][]string{{"EVAL", "for i = 0, 4 do redis.call('GETRANGE', i, 0, 0) end return 'finished'", "0"}})
		assert.Equal(t, "finished", replies[0].Text)
	})
}

func TestEveryUseOfAPatternHasItsLimits(t *testing.T) {
	s := server.RunT(t)
	exchange(t, s, samples)
	for pattern, want := range map[string]string{"(?)*2000000": "more wildcards", "*(a)*2000000?*": "longer stretch"} {
		for _, command := range []string{
			"KEYS %", "SCAN 0 MATCH %", "SSCAN set 0 MATCH %", "HSCAN hash 0 MATCH %", "ZSCAN zset 0 MATCH %", "PSUBSCRIBE a %",
			"PUBSUB CHANNELS %", "CONFIG GET %", "FUNCTION LIST LIBRARYNAME %", "ACL SETUSER ann &%", "ARGREP array - + GLOB %",
		} {
			assert.Contains(t, last(exchange(t, s, [][]string{words(strings.ReplaceAll(command, "%", pattern))})), want, command)
		}
		other, err := server.Start()
		require.NoError(t, err)
		other.On("GET", words(pattern)[0]).Fail("ERR boom")
		assert.ErrorContains(t, other.Close(), want)
	}
}

// Each of these takes minutes if its work is the product of its inputs, and an exchange gives up long before.
func TestInputsDoNotMultiplyWork(t *testing.T) {
	const unit = "ab-------------------------------" // long enough a period to keep strings.Index from changing its method
	ranked := "HYLL\x01" + strings.Repeat("\x00", 10) + "\x80" + strings.Repeat("\xfc", 1<<14)
	for name, c := range map[string]struct {
		program [][]string
		want    string
	}{
		"a long part of a long value": {[][]string{
			words("ARSET a 0 (a)*4000000"), words("ARGREP a - + MATCH (A)*2000000b NOCASE"),
		}, `\[\]`},
		"regular expressions on a long value": {[][]string{
			words("ARSET a 0 (a)*4000000"), numbered("ARGREP a - +", 250, "RE [ab]{1000}[^a]#"),
		}, "more work than fakestash allows"},
		"wide ranges of a sparse array": {[][]string{
			numbered("ARMSET a", 20_000, "1#000000000 v"), numbered("ARDELRANGE a", 100_000, "0 999999999"),
		}, "^0$"},
		"a long pattern on a long member": {[][]string{
			words("SADD s (a)*4000000"), words("SSCAN s 0 MATCH *(a)*2000000b*"),
		}, `\[\]`},
		"a periodic pattern": {[][]string{
			{"SADD", "s", strings.Repeat(unit, 300_000)}, {"SSCAN", "s", "0", "MATCH", "*" + strings.Repeat(unit, 150_000) + "x*"},
		}, `\[\]`},
		"a periodic search in Lua": {[][]string{
			{"EVAL", "return ARGV[1]:rep(6e5):find(ARGV[1]:rep(3e5) .. 'x', 1, true)", "0", unit},
		}, "nil"},
		"a long pattern on many names": {[][]string{
			numbered("MSET", elements, "# v"), words("KEYS *[(c-d)*1000000]*"),
		}, `\[\]`},
		"a long pattern on many channels": {[][]string{
			{"HELLO", "3"}, numbered("SUBSCRIBE", elements, "#"), words("PUBSUB CHANNELS (*)*2000000x"),
		}, `\[\]`},
		"a long member against many sets": {slices.Concat(
			each(20_000, "SADD s# 1 2 3 4 5 6 7 8 9"),
			[][]string{{"EVAL", "redis.call('SADD', 'long', ('x'):rep(6e7))", "0"}, numbered("SDIFFSTORE new long", 20_000, "s#")},
			[][]string{numbered("ZDIFFSTORE new 20001 long", 20_000, "s#")},
		), "1"},
		"an entry of many fields claimed many times": {[][]string{
			words("XADD s 1-1 f*200000"), words("XGROUP CREATE s g 0"),
			words(`EVAL redis.call("XREADGROUP","GROUP","g","a","STREAMS","s",">") 0`), words("XCLAIM s g a 0 1-1*200000"),
		}, tooLarge},
		"a history read many times": {slices.Concat(
			each(999, "XADD s #-1 f v"),
			commands("XGROUP CREATE s g 0\nXREADGROUP GROUP g a STREAMS s >"), [][]string{words("XREADGROUP GROUP g a STREAMS s*500000 0*500000")},
		), "named more often"},
		"a long consumer for many streams": {append(
			each(1000, "XGROUP CREATE s# g 0 MKSTREAM"),
			append(numbered("XREADGROUP GROUP g (a)*200000 STREAMS", 1000, "s#"), words("0*1000")...),
		), "once for each stream"},
		"many IDs against many groups": {append(
			each(20_000, "XGROUP CREATE s # 0 MKSTREAM"), words("XDELEX s DELREF IDS 500000 1-1*500000"),
		), "times the stream's groups"},
		"a trim against many groups": {slices.Concat(
			each(10_000, "XGROUP CREATE s # 0 MKSTREAM"), each(10_000, "XADD s #-1 f v"),
			each(20, "XREADGROUP GROUP 0 a# COUNT 500 STREAMS s >"),
			commands("XTRIM s MAXLEN 0 DELREF"),
		), "times the stream's groups"},
		"a sketch named many times": {[][]string{
			{"SET", "h", ranked}, words("PFCOUNT h*500000"), words("PFMERGE new h*500000"),
		}, "OK"},
		"many elements for a long sketch": {[][]string{{"SET", "h", ranked}, numbered("PFADD h", 1e6, "#")}, "0"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Regexp(t, c.want, last(exchange(t, server.RunT(t), c.program)))
		})
	}
}

func TestManyLongConstantsAreRefused(t *testing.T) {
	var source strings.Builder
	for i := range 8000 {
		fmt.Fprintf(&source, "f'%01000d' ", i)
	}
	assert.Contains(t, last(exchange(t, server.RunT(t), [][]string{{"SCRIPT", "LOAD", source.String()}})), "too many constants")
}

// closeDuring closes the server once a function is running, and fails if that never returns.
func closeDuring(t *testing.T, s *server.Server, function string) {
	stacks := make([]byte, 1<<20)
	require.Eventually(t, func() bool {
		return strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), function)
	}, time.Minute, time.Millisecond)
	closed := make(chan error)
	go func() { closed <- s.Close() }()
	select {
	case err := <-closed:
		require.NoError(t, err)
	case <-time.After(20 * time.Second):
		panic("Close waits for a command") // the test's own Close would wait too
	}
}

// Each of these would run for minutes.
func TestCloseStopsWorkThatHasNoBound(t *testing.T) {
	patterns := numbered("PSUBSCRIBE", 20_000, "*x?#y*")
	for name, c := range map[string]struct {
		program  func(token string) [][]string
		function string
	}{
		"publishing": {func(string) [][]string {
			return [][]string{{"HELLO", "3"}, patterns, words("PUBLISH (x)*2000000 m")}
		}, "Hub).Publish"},
		"notifying": {func(string) [][]string {
			return [][]string{{"HELLO", "3"}, patterns, words("CONFIG SET notify-keyspace-events KA"), numbered("MSET", 1e5, "# v")}
		}, "Hub).Publish"},
		"checking permissions": {func(token string) [][]string {
			return [][]string{
				numbered("ACL SETUSER ann on +@all >"+token, 20_000, "&*x?#y*"), {"AUTH", "ann", token}, words("PUBLISH (x)*2000000 m"),
			}
		}, "MayUseChannel"},
		"a script of heavy calls": {func(string) [][]string {
			return [][]string{numbered("ZADD z", elements, "1 #"), {"EVAL", "while true do redis.pcall('ZUNIONSTORE', 'new', 1, 'z') end", "0"}}
		}, "zset.Union"},
	} {
		t.Run(name, func(t *testing.T) {
			plan := limits.PayAsYouGo()
			plan.ScriptTime = 0
			s := server.RunT(t, server.WithPlan(plan))
			token, err := s.Do("ACL", "GENTOKEN", "ann")
			require.NoError(t, err)
			client, err := fake.Server{Server: s}.Connect(2)
			require.NoError(t, err)
			defer client.Close()
			for _, args := range c.program(token.(string)) {
				require.NoError(t, client.Send(args...))
			}
			closeDuring(t, s, c.function)
		})
	}
}
