package server_test

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/redcon"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

// workload is a client whose commands the report judges.
type workload struct {
	*peer
	s *server.Server
}

func newWorkload(t *testing.T, limit string) workload {
	plan := limits.PayAsYouGo()
	if name, value, ok := strings.Cut(limit, "="); ok {
		require.NoError(t, plan.Set(name, value))
	}
	s := server.RunT(t, server.WithPlan(plan), server.WithLatency(server.LatencyOff), server.WithManualClock(clockStart))
	return workload{newPeer(t, s), s}
}

// times sends commands n times over, with the round's number in place of %d.
func (w workload) times(n int, commands ...string) {
	for i := range n {
		for _, c := range commands {
			require.NotRegexp(w.t, "^(ERR|WRONGTYPE|NOGROUP)", w.do(strings.ReplaceAll(c, "%d", strconv.Itoa(i))))
		}
	}
}

func (w workload) call(args ...string) string {
	request := redcon.AppendArray(nil, len(args))
	for _, arg := range args {
		request = redcon.AppendBulkString(request, arg)
	}
	_, err := w.Write(request)
	require.NoError(w.t, err)
	return w.next()
}

func (w workload) seed(args ...any) { preset(w.t, w.s, args...) }

// members adds the numbers below n to a set or list in one command.
func (w workload) members(command, key string, n int) {
	args := []string{command, key}
	for i := range n {
		args = append(args, strconv.Itoa(i))
	}
	w.call(args...)
}

func (w workload) stream(key string, n int) {
	w.seed("EVAL", "for i = 1, ARGV[1] do redis.call('XADD', KEYS[1], '*', 'f', 'v') end", 1, key, n)
}

func (w workload) findings() (lines []string) {
	for _, f := range w.s.Report().Findings {
		assert.NotEmpty(w.t, f.Ahead)
		assert.NotEmpty(w.t, f.Fix)
		assert.NotEmpty(w.t, f.Unit)
		assert.Contains(w.t, f.Message, f.Key)
		assert.NotContains(w.t, f.Message+f.Ahead+f.Fix, "%!")
		lines = append(lines, fmt.Sprintf("%s %s %s %d/%d x%d", f.Severity, f.Kind, f.Key, f.Figure, f.Limit, f.Count))
	}
	return lines
}

const keyLocking = "#!lua flags=allow-key-locking\n"

func TestReportFinds(t *testing.T) {
	for _, c := range []struct {
		name, limit string
		run         func(w workload)
		want        []string
	}{
		{"a big value, since deleted", "", func(w workload) { w.times(1, "SETRANGE v 102400 x", "DEL v") },
			[]string{"warning big-value v 102401/10485760 x1"}},
		{"a big value put in by Do", "", func(w workload) { w.seed("SETRANGE", "v", 102400, "x") },
			[]string{"warning big-value v 102401/10485760 x1"}},
		{"a big field", "", func(w workload) { w.call("HSET", "h", "f", strings.Repeat("x", 200_000)) },
			[]string{"warning big-value h 200000/10485760 x1"}},
		{"a big document", "", func(w workload) { w.call("JSON.SET", "j", "$", `"`+strings.Repeat("x", 200_000)+`"`) },
			[]string{"warning big-value j 200002/10485760 x1"}},
		{"a value near a lowered limit", "request-size=1000", func(w workload) { w.times(1, "SETRANGE v 500 x") },
			[]string{"warning big-value v 501/1000 x1"}},
		{"like keys as one", "", func(w workload) { w.times(200, "SETBIT user:%d:cart 900000 1", "APPEND user:0:cart x") },
			[]string{"warning big-value user:0:cart 112701/10485760 x200"}},
		{"a big collection and its copies", "", func(w workload) {
			w.members("SADD", "a", 10_001)
			w.times(1, "COPY a b", "SUNIONSTORE c a", "RENAME a d", "FLUSHALL")
		}, []string{
			"warning big-collection a 10001/10000 x1", "warning big-collection b 10001/10000 x1",
			"warning big-collection c 10001/10000 x1", "warning big-collection d 10001/10000 x1",
		}},
		{"a queue's backlog", "", func(w workload) {
			w.members("RPUSH", "q", 10_000)
			w.times(1, "LPOP q", "RPUSH q a b")
		}, []string{"warning big-collection q 10001/10000 x1"}},
		{"a reply near the limit", "request-size=100", func(w workload) {
			w.times(7, "RPUSH l item")
			w.times(1, "LRANGE l 0 -1", "MULTI", "LRANGE l 0 -1", "EXEC")
		}, []string{"warning big-reply l 74/100 x2"}},
		{"a reply over the limit, in EXEC", "request-size=100", func(w workload) {
			w.times(10, "RPUSH l item")
			w.do("MULTI", "LRANGE l 0 -1", "EXEC")
		}, []string{"error limit-hit l 105/100 x1"}},
		{"a request too big to keep", "request-size=100", func(w workload) { w.call("SET", "k", strings.Repeat("x", 200)) },
			[]string{"error limit-hit  204/100 x1"}},
		{"a limit inside a script, caught or not", "record-size=10", func(w workload) {
			w.call("EVAL", keyLocking+"redis.pcall('SET', KEYS[1], '12345678901')", "1", "k")
			w.call("EVAL", keyLocking+"redis.call('SET', KEYS[1], '12345678901')", "1", "k")
		}, []string{"error limit-hit k 11/10 x2"}},
		{"a long name", "key-size=3", func(w workload) { w.do("MGET a long") }, []string{"error limit-hit long 4/3 x1"}},
		{"the script limit", "script-time=1ms", func(w workload) { w.call("EVAL", keyLocking+"while true do end", "0") },
			[]string{"error limit-hit  1000000/1000000 x1"}},
		{"the quota, whatever the key", "monthly-commands=1", func(w workload) { w.do("GET a"); w.do("GET c"); w.do("GET b") },
			[]string{"error limit-hit b 1/1 x2"}},
		{"a refused connection", "connections=1", func(w workload) { w.do("PING"); newPeer(w.t, w.s).next() },
			[]string{"error limit-hit  2/1 x1"}},
		{"a cut range", "", func(w workload) { w.stream("s", 1001); w.times(1, "XRANGE s - +", "XREVRANGE s + -") },
			[]string{"error cut-range s 1001/1000 x2"}},
		{"pending entries, on the second stream", "", func(w workload) {
			w.stream("b", 600)
			w.times(1, "XGROUP CREATE a g 0 MKSTREAM", "XGROUP CREATE b g 0")
			w.times(6, "XREADGROUP GROUP g ann COUNT 100 STREAMS a b > >")
		}, []string{"warning pending b 600/1000 x1"}},
		{"a list and a stream that only grow", "", func(w workload) {
			w.times(1001, "LPUSH l x", "XADD s * f v")
			w.seed("DEL", "l")
		}, []string{"warning untrimmed l 1001/10000 x1", "warning untrimmed s 1001/10000 x1"}},
		{"a list that lost its TTL", "", func(w workload) {
			w.members("RPUSH", "l", 1000)
			w.times(1, "EXPIRE l 100", "PERSIST l", "RPUSH l x")
		}, []string{"warning untrimmed l 1001/10000 x1"}},
		{"KEYS, once run", "", func(w workload) { w.times(1, "SET a 1", "MULTI", "KEYS a*", "EXEC", "MULTI", "KEYS b*", "DISCARD") },
			[]string{"warning keys a* 1/100000 x1"}},
		{"a script without the flag", "", func(w workload) { w.times(3, `EVAL "return redis.call('GET', KEYS[1])" 1 k%d`) },
			[]string{"warning global-script k0 3/0 x3"}},
		{"a flagged script in MULTI", "", func(w workload) { w.do("MULTI"); w.call("EVAL", keyLocking+"return 1", "0"); w.do("EXEC") },
			[]string{"warning global-script  1/0 x1"}},
		{"undeclared keys, once a run", "", func(w workload) { w.times(2, `EVAL "redis.call('GET', 'x') redis.call('GET', 'y')" 1 k`) },
			[]string{"warning undeclared-key x 2/0 x2", "warning global-script k 2/0 x2"}},
		{"an undeclared key among many", "", func(w workload) {
			w.times(1, `EVAL "redis.call('MGET', 'k', '{k}1', 'x')" 40`+strings.Repeat(" k", 40))
		}, []string{"warning undeclared-key x 1/0 x1", "warning global-script k 1/0 x1"}},
		{"a key refused to a flagged script", "", func(w workload) { w.call("EVAL", keyLocking+"redis.call('MGET', 'k', 'x')", "1", "k") },
			[]string{"error undeclared-key x 1/0 x1"}},
		{"reloads, under the global lock first", "", func(w workload) {
			w.members("SADD", "s", 20_000)
			require.NoError(w.t, w.s.Evict("s"))
			w.times(1, "SCARD s")
			require.NoError(w.t, w.s.Evict("s"))
			w.times(1, `EVAL "redis.call('SCARD', 's')" 0`)
			assert.Contains(w.t, w.s.Report().Findings[0].Ahead, "whole database")
		}, []string{
			"warning reload-stall s 7/0 x1", "warning reload-stall s 7/0 x1", "warning undeclared-key s 1/0 x1",
			"warning big-collection s 20000/10000 x1", "warning global-script  1/0 x1",
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorkload(t, c.limit)
			c.run(w)
			assert.Equal(t, c.want, w.findings())
		})
	}
}

func TestReportOfTidyWorkIsClean(t *testing.T) {
	for name, run := range map[string]func(w workload){
		"sizes at the bounds":    func(w workload) { w.members("SADD", "s", 10_000); w.times(1, "SETRANGE v 102399 x", "SMEMBERS s") },
		"a short list":           func(w workload) { w.times(1000, "RPUSH l x") },
		"a list made at once":    func(w workload) { w.members("RPUSH", "l", 5000) },
		"a queue with a backlog": func(w workload) { w.members("RPUSH", "q", 2000); w.times(3, "RPUSH q x", "LPOP q", "RPUSH q x") },
		"a queue emptied":        func(w workload) { w.members("RPUSH", "q", 2000); w.times(1, "RPUSH q x", "LPOP q 3000") },
		"a buffer deleted":       func(w workload) { w.members("RPUSH", "q", 2000); w.times(1, "RPUSH q x", "DEL q") },
		"a list trimmed now and then": func(w workload) {
			w.members("RPUSH", "l", 2000)
			w.times(1, "LPUSH l x", "LTRIM l 0 9")
		},
		"a list trimmed after each push": func(w workload) { w.members("RPUSH", "l", 9999); w.times(5, "LPUSH l x", "LTRIM l 0 9999") },
		"a TTL set first":                func(w workload) { w.times(1, "RPUSH l x", "EXPIRE l 60"); w.times(1001, "RPUSH l x") },
		"a TTL set last, that ran out": func(w workload) {
			w.members("RPUSH", "l", 2000)
			w.times(1, "RPUSH l x", "EXPIRE l 60")
			w.s.AssertClean(w.t)
			w.s.FastForward(time.Hour)
		},
		"MAXLEN ~": func(w workload) {
			w.stream("s", 9990)
			w.times(5100, "XADD s MAXLEN ~ 10000 * f v")
			w.times(1, "XGROUP CREATE s g 0")
		},
		"a long stream with a bound": func(w workload) {
			w.seed("EVAL", "for i = 1, 16000 do redis.call('XADD', KEYS[1], 'MAXLEN', 20000, '*', 'f', 'v') end", 1, "s")
		},
		"an XTRIM with nothing to do": func(w workload) { w.stream("s", 1000); w.times(3, "XADD s * f v", "XTRIM s MAXLEN 5000") },
		"a range of exactly 1,000":    func(w workload) { w.stream("s", 1000); w.times(1, "XRANGE s - +") },
		"paging":                      func(w workload) { w.stream("s", 1500); w.times(1, "XRANGE s - + COUNT 1000", "XREAD STREAMS s 0") },
		"one big batch, read again": func(w workload) {
			w.stream("s", 900)
			w.times(1, "XGROUP CREATE s g 0", "XREADGROUP GROUP g ann COUNT 900 STREAMS s >", "XREADGROUP GROUP g ann STREAMS s 0")
		},
		"a flagged script on its keys' tags": func(w workload) {
			assert.Equal(w.t, "1", w.call("EVAL", keyLocking+"return redis.call('INCR', '{u}:b')", "1", "{u}:a"))
		},
		"mistakes that are no limit": func(w workload) { w.do("GET", "EVALSHA abc 0", "EVAL ( 0") },
		"commands sent by Do":        func(w workload) { w.seed("KEYS", "*"); w.seed("EVAL", "redis.call('GET', 'x')", 0) },
		"a small key reloaded": func(w workload) {
			w.members("SADD", "s", 100)
			require.NoError(w.t, w.s.Evict("s"))
			w.times(1, "SCARD s")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkload(t, "")
			run(w)
			assert.True(t, w.s.AssertClean(t))
		})
	}
}

func TestAssertCleanFailsOnAllButIgnoredKinds(t *testing.T) {
	w := newWorkload(t, "")
	heard := errorLog{}
	w.times(30, `EVAL "return %d" 0`)
	assert.False(t, w.s.AssertClean(&heard, server.FindingKeys))
	require.Len(t, heard, 1)
	assert.Contains(t, heard[0], "10 findings, and 20 more left out")
	assert.True(t, w.s.AssertClean(t, server.FindingGlobalScript))
}

func TestReportKeepsNamesAsText(t *testing.T) {
	w := newWorkload(t, "")
	hostile := "\x1b[2J\r\n\xff\u009b\u202eé"
	w.call("SETRANGE", hostile+strings.Repeat("€", 10_000), "200000", "x")
	w.call("EVAL", "return 1 --[["+hostile+"]]", "1", hostile)
	w.call("KEYS", hostile)
	require.NoError(t, w.s.Close())

	report := w.s.Report()
	require.Len(t, report.Findings, 3)
	assert.Equal(t, `\x1b[2J\r\n\xff\u009b\u202eé`+strings.Repeat("€", 28)+"... (29.3 KB)", report.Findings[0].Key)
	var decoded server.Report
	encoded, err := json.Marshal(report)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(encoded, &decoded))
	assert.Equal(t, report, decoded)

	decoded.Plan, decoded.Findings[0].Fix = hostile, hostile
	text := decoded.String()
	assert.True(t, utf8.ValidString(text))
	assert.Equal(t, -1, strings.IndexFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }))
	assert.Less(t, len(text), 3000)
}
