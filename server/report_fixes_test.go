package server_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
)

// follower does what a finding's fix says.
type follower struct {
	workload
	finding server.Finding
}

// says returns a part of the fix, so that a test can run nothing but the fix's own words.
func (f follower) says(words string) string {
	require.Contains(f.t, f.finding.Fix, words)
	return words
}

// bulk runs a Lua statement n times over, for i from 1, as a client would send its commands.
func (w workload) bulk(n int, statement string) {
	require.Equal(w.t, "1", w.call("EVAL", fmt.Sprintf("%sfor i = 1, %d do %s end return 1", keyLocking, n, statement), "1", "key"))
}

func (w workload) fill(kind string, count int) {
	require.NoError(w.t, w.s.Fill("key", server.Shape{Type: kind, Count: count, Size: 8}))
}

func (w workload) value(args ...any) any {
	reply, err := w.s.Do(args...)
	require.NoError(w.t, err)
	return reply
}

// lua turns a command into a script's call.
func lua(command string) string {
	return "redis.call('" + strings.ReplaceAll(command, " ", "','") + "') "
}

// Each case provokes a finding, and then does the same job as the fix says, which must leave none.
func TestFixesWorkAsWritten(t *testing.T) {
	const small = "request-size=8000"
	filled := func(kind string, count int, then ...string) func(workload) {
		return func(w workload) {
			w.fill(kind, count)
			for _, command := range then {
				w.do(command)
			}
		}
	}
	sends := func(commands ...string) func(workload) {
		return filled("hash", 1, append([]string{"DEL key"}, commands...)...)
	}
	// runs sends the commands that the fix spells out.
	runs := func(commands ...string) func(follower) {
		return func(f follower) {
			for _, command := range commands {
				f.times(1, f.says(command))
			}
		}
	}
	// appends repeats a command that the fix spells out as an option of the one that was sent.
	appends := func(command, option string) func(follower) {
		return func(f follower) { f.times(1, command+" "+f.says(option)) }
	}
	splits := func(command string) func(follower) {
		return func(f follower) {
			f.says("name:0 to name:1023")
			f.times(1, "DEL key")
			args := []string{"EVAL", keyLocking + "for i = 1, 10001 do local key = KEYS[i % 1024 + 1] " + command + " end return 1", "1024"}
			for i := range 1024 {
				args = append(args, "name:"+strconv.Itoa(i))
			}
			require.Equal(f.t, "1", f.call(args...))
		}
	}
	trimsList := func(f follower) {
		for push, trim := range map[string]string{"LPUSH": "LTRIM key 0 999", "RPUSH": "LTRIM key -1000 -1"} {
			f.times(1, "DEL key")
			f.bulk(1500, "redis.call('"+push+"', 'key', i) "+lua(f.says(push + " with " + trim)[len("LPUSH with "):]))
			assert.NotNil(f.t, f.value("LPOS", "key", 1500), "the newest stays")
		}
	}
	trimsStream := func(f follower) {
		assert.NotRegexp(f.t, "slow|wait|fails", f.finding.Ahead)
		f.times(1, "DEL key")
		f.bulk(2000, lua(f.says("XADD key MAXLEN ~ 1000 * field value")))
		assert.LessOrEqual(f.t, f.value("XLEN", "key"), int64(1501))
	}
	trimsRanking := func(f follower) {
		for trim, best := range map[string]string{"ZREMRANGEBYRANK key 0 -1001": "1500", "ZREMRANGEBYRANK key 1000 -1": "1"} {
			f.times(1, "DEL key")
			f.bulk(1500, "redis.call('ZADD', 'key', i, i) "+lua(f.says(trim)))
			assert.EqualValues(f.t, 1000, f.value("ZCARD", "key"))
			assert.Equal(f.t, best, f.value("ZSCORE", "key", best))
		}
	}
	acknowledges := func(f follower) {
		f.times(1, "XGROUP CREATE key acking 0", "XGROUP CREATE key silent 0")
		f.times(11, "XREADGROUP GROUP silent ann COUNT 100 "+f.says("NOACK")+" STREAMS key >")
		f.bulk(11, "for _, e in ipairs(redis.call('XREADGROUP', 'GROUP', 'acking', 'ann', 'COUNT', 100, 'STREAMS', 'key', '>')[1][2]) do "+
			"redis.call('"+f.says("XACK")+"', 'key', 'acking', e[1]) end")
	}
	neverAcknowledges := filled("stream", 1100, append([]string{"XGROUP CREATE key g 0"}, slices.Repeat([]string{"XREADGROUP GROUP g ann COUNT 100 STREAMS key >"}, 10)...)...)
	script := func(source string, more ...string) func(workload) {
		return func(w workload) { w.call(append([]string{"EVAL", source, "1", "{user:1}:cart"}, more...)...) }
	}
	document := func(w workload) {
		w.seed("JSON.SET", "key", "$", `{"name":"ann","rest":"`+strings.Repeat("x", 110_000)+`"}`)
		w.do("JSON.GET key")
	}

	for name, c := range map[string]struct {
		kind    server.FindingKind
		limit   string
		provoke func(workload)
		follow  func(follower)
	}{
		"a big hash": {"big-collection", "", filled("hash", 10_001), splits("redis.call('HSET', key, i, i)")},
		"a big set":  {"big-collection", "", filled("set", 10_001), splits("redis.call('SADD', key, i)")},
		"a big set that is only counted": {"big-collection", "", filled("set", 10_001), func(f follower) {
			f.times(1, "DEL key")
			f.members(f.says("PFADD"), "key", 10_001)
			assert.InEpsilon(f.t, 10_001, f.value(f.says("PFCOUNT"), "key"), 0.03)
		}},
		"a big list":    {"big-collection", "", filled("list", 10_001), trimsList},
		"a big stream":  {"big-collection", "", filled("stream", 10_001), trimsStream},
		"a leaderboard": {"big-collection", "", filled("zset", 20_000, "ZRANGE key 0 9"), trimsRanking},
		"a big array": {"big-collection", "", func(w workload) { w.members("ARINSERT", "key", 10_001) }, func(f follower) {
			f.times(1, "DEL key")
			f.bulk(1500, lua(f.says("ARRING key 1000 value")))
			assert.EqualValues(f.t, 1000, f.value("ARCOUNT", "key"))
		}},
		"a big map": {"big-collection", "", filled("zset", 10_000, "GEOADD key 1 1 shop"), func(f follower) {
			f.says("a key for each region")
			f.times(1, "GEOADD key:paris 2 48 shop", "GEOSEARCH key:paris FROMLONLAT 2 48 BYRADIUS 1 km")
		}},
		"a leaderboard's stall": {"reload-stall", "", func(w workload) {
			w.fill("zset", 10_001)
			require.NoError(w.t, w.s.Evict("key"))
			w.do("ZCARD key")
		}, trimsRanking},
		"a leaderboard over the record size": {"limit-hit", "record-size=30000", filled("zset", 2000, "ZADD key 1 m"), trimsRanking},
		"a list near the record size":        {"big-value", "record-size=30000", filled("list", 2000), trimsList},

		"a list that only grows":   {"untrimmed", "", filled("list", 1000, "RPUSH key x"), trimsList},
		"a stream that only grows": {"untrimmed", "", filled("stream", 1000, "XADD key * f v"), trimsStream},
		"a list given a TTL": {"untrimmed", "", filled("list", 1000, "RPUSH key x"), func(f follower) {
			f.times(2, "RPUSH key x", f.says("EXPIRE key 86400 NX"))
		}},

		"a big bitmap": {"big-value", "", sends("SETBIT key 9999999 1"), func(f follower) {
			f.says("name:(n / 500000), at the offset n % 500000")
			f.times(1, fmt.Sprintf("SETBIT name:%d %d 1", 9999999/500000, 9999999%500000))
		}},
		"a string that is appended to": {"big-value", "", sends("SETRANGE key 102399 x", "APPEND key x"), func(f follower) {
			f.times(1, "DEL key")
			runs("RPUSH key piece", "LTRIM key -1000 -1")(f)
		}},
		"a big document":         {"big-value", "", document, runs("JSON.GET key $.name")},
		"a document over a read": {"limit-hit", small, document, runs("JSON.GET key $.name")},
		"a string over a read":   {"limit-hit", "request-size=20000", sends("SETRANGE key 30000 x", "GET key"), runs("GETRANGE key 0 9999")},

		"HGETALL":   {"big-reply", small, filled("hash", 200, "HGETALL key"), runs("HMGET key field", "HSCAN key 0 COUNT 100")},
		"LRANGE":    {"big-reply", small, filled("list", 400, "LRANGE key 0 -1"), runs("LRANGE key 0 99")},
		"SMEMBERS":  {"big-reply", small, filled("set", 400, "SMEMBERS key"), runs("SISMEMBER key member", "SSCAN key 0 COUNT 100")},
		"ZRANGE":    {"big-reply", small, filled("zset", 400, "ZRANGE key 0 -1"), runs("ZRANGE key 0 99")},
		"ZREVRANGE": {"limit-hit", small, filled("zset", 900, "ZREVRANGE key 0 -1"), runs("ZREVRANGE key 0 99")},
		"ZRANGEBYSCORE": {"big-reply", small, filled("zset", 400, "ZRANGEBYSCORE key 0 inf"),
			appends("ZRANGEBYSCORE key 0 inf", "LIMIT 0 100")},
		"GEOSEARCH": {"big-reply", small, filled("zset", 400, "GEOSEARCH key FROMMEMBER 00000001 BYRADIUS 9000 km"),
			appends("GEOSEARCH key FROMMEMBER 00000001 BYRADIUS 9000 km", "ASC COUNT 100")},
		"ZRANGE BYSCORE": {"big-reply", small, filled("zset", 400, "ZRANGE key 0 inf BYSCORE"), appends("ZRANGE key 0 inf BYSCORE", "LIMIT 0 100")},
		"ARSCAN": {"big-reply", small, func(w workload) {
			w.members("ARINSERT", "key", 300)
			w.do("ARSCAN key 0 999")
		}, runs("ARSCAN key 0 99")},
		"SUNION": {"big-reply", small, filled("set", 400, "SUNION key"), func(f follower) {
			f.times(1, f.says("SUNIONSTORE")+" all key", f.says("SSCAN")+" all 0 COUNT 100")
		}},
		"ZINTER": {"big-reply", small, filled("zset", 400, "ZINTER 1 key"), func(f follower) {
			f.times(1, f.says("ZINTERSTORE")+" all 1 key", f.says("ZRANGE")+" all 0 99")
		}},

		"a cut range": {"cut-range", "", filled("stream", 2500, "XREVRANGE key + -"), func(f follower) {
			f.says(`start each at "(" and the last id`)
			from, read := "+", 0
			for full := true; full; {
				f.times(1, "XREVRANGE key "+from+" - COUNT 1000")
				page := f.value("XREVRANGE", "key", from, "-", "COUNT", 1000).([]any)
				from = fmt.Sprint("(", page[len(page)-1].([]any)[0])
				read += len(page)
				full = len(page) == 1000
			}
			assert.Equal(f.t, 2500, read)
		}},
		"pending entries":          {"pending", "", neverAcknowledges, acknowledges},
		"too many pending entries": {"limit-hit", "", neverAcknowledges, acknowledges},
		"groups near the record size": {"big-value", "record-size=2000", func(w workload) {
			neverAcknowledges(w)
			w.do("XADD key MAXLEN 2000 * f v")
		}, func(f follower) {
			f.times(1, f.says("XGROUP DELCONSUMER")+" key g ann", "XREADGROUP GROUP g bob COUNT 10 STREAMS key >")
		}},
		"KEYS": {"keys", "", sends("KEYS *"), runs("SCAN 0 MATCH pattern COUNT 1000")},

		"a script with no flags": {"global-script", "", script("\nreturn 1"), func(f follower) {
			script(f.says("#!lua flags=allow-key-locking") + "\nreturn 1")(f.workload)
		}},
		"a script with other flags": {"global-script", "", script("#!lua flags=no-writes\nreturn 1"), func(f follower) {
			assert.Equal(f.t, "1", f.call("EVAL", f.says("#!lua flags=no-writes,allow-key-locking")+"\nreturn 1", "0"))
		}},
		"a function": {"global-script", "", func(w workload) {
			w.seed("FUNCTION", "LOAD", "#!lua name=lib\nredis.register_function('name', function() return 1 end)")
			w.do("FCALL name 0")
		}, func(f follower) {
			f.seed("FUNCTION", "LOAD", "REPLACE", "#!lua name=lib\nlocal function callback() return 1 end\n"+
				f.says("redis.register_function{function_name='name', callback=callback, flags={'allow-key-locking'}}"))
			f.times(1, "FCALL name 0")
		}},
		"a key that a script builds": {"undeclared-key", "", script(keyLocking + lua("GET orders")), func(f follower) {
			assert.Equal(f.t, "1", f.call("EVAL", keyLocking+"return "+lua("INCR "+f.says("{user:1}:orders")), "1", f.says("{user:1}:cart")))
		}},

		"SORT": {"unsupported", "", sends("SORT key"), func(f follower) { f.times(1, "ZADD key 1 a", f.says("ZRANGE")+" key 0 -1") }},
		"TOPK": {"unsupported", "", sends("TOPK.ADD key a"), func(f follower) {
			f.times(1, f.says("ZINCRBY")+" key 1 a", f.says("ZRANGE key 0 9 REV"))
		}},
		"a chosen password": {"unsupported", "", sends("ACL SETUSER name on >secret"), func(f follower) {
			f.times(1, strings.Replace(f.says("ACL SETUSER name >token"), "token", f.do(f.says("ACL GENTOKEN name")), 1))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkload(t, c.limit)
			plan := w.s.Plan()
			plan.ScriptTime = 0
			w.s.SetPlan(plan)
			c.provoke(w)
			found := w.s.Report().Findings
			i := slices.IndexFunc(found, func(f server.Finding) bool { return f.Kind == c.kind })
			require.GreaterOrEqual(t, i, 0, "%v", found)

			mark := w.s.Mark()
			c.follow(follower{w, found[i]})
			after, err := w.s.ReportSince(mark)
			require.NoError(t, err)
			assert.True(t, after.Clean(), "%s", after)
		})
	}
}
