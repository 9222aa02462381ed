//go:build unix

package main

import "strings"

// family is a collection and the work done on it. In commands, # is the number
// of an element: each in turn when filling, and a random one afterwards. A
// workload that changes the size also changes it back, and both commands count.
// ~ is six random digits, and @ the SHA of the small script.
type family struct {
	fill      string // after a colon comes what each element adds; "last" adds only the last
	workloads []string
	whole     []string // read everything, and so only run where the reply is allowed
}

var families = []family{
	{"MSET : k# value#", []string{
		"PING", "GET k#", "SET k# value#", "INCR n", "SET t v EX 100", "MGET k# k# k# k# k#", "EXISTS k#", "TTL k#",
		"EXPIRE k# 1000", "SET t v; DEL t", "SET t v; APPEND t w", "INCRBYFLOAT f 0.25", "RENAME k0 t; RENAME t k0",
		"SCAN 0 COUNT 100", "RANDOMKEY", "DBSIZE", "PUBLISH channel hello", "MULTI; INCR n; GET k#; EXEC",
		"EVALSHA @ 1 hits",
	}, nil},
	{"HSET h : f# value#", []string{
		"HGET h f#", "HSET h f# value#", "HMGET h f# f# f# f# f#", "HLEN h", "HINCRBY h n 1", "HSET h t v; HDEL h t",
		"HSCAN h 0 COUNT 100", "HRANDFIELD h 5", "HEXPIRE h 1000 FIELDS 1 f#", "HSET h f# v; EXPIRE h 1000",
	}, []string{"HEXPIRE h 1~ FIELDS 1000" + strings.Repeat(" f#", 1000), "HGETALL h", "COPY h t REPLACE"}},
	{"RPUSH l : item#", []string{
		"LPUSH l v; RPOP l", "RPUSH l v; LPOP l", "LINDEX l #", "LSET l # v", "LRANGE l -10 -1", "LMOVE l l LEFT RIGHT",
		"RPUSH l v; BLPOP l 1", "LSET l # v; EXPIRE l 1000",
	}, []string{"LRANGE l 0 -1", "LREM l 0 absent", "LPOS l item#", "LINSERT l BEFORE item# v; LREM l 1 v", "COPY l t REPLACE",
		"COPY l t REPLACE; LSET l # v"}},
	{"SADD s : m#", []string{
		"SISMEMBER s m#", "SADD s t; SREM s t", "SCARD s", "SRANDMEMBER s 5", "SSCAN s 0 COUNT 100",
		"SADD t m1 m2; SINTER s t", "SADD p a b c d e; SPOP p 5", "SADD s m#; EXPIRE s 1000",
	}, []string{"SMEMBERS s", "SUNIONSTORE u s s"}},
	{"ZADD z : # m#", []string{
		"ZSCORE z m#", "ZADD z # m#", "ZINCRBY z 1 m#", "ZRANK z m#", "ZRANGE z -10 -1 WITHSCORES", "ZCOUNT z # +inf",
		"ZRANGEBYSCORE z # +inf LIMIT 0 10", "ZSCAN z 0 COUNT 100", "ZADD z -1 t; ZPOPMIN z",
		"ZADD z -1 t -2 u -3 v; ZREMRANGEBYSCORE z -inf -1", "ZADD z # m#; EXPIRE z 1000",
	}, []string{"ZRANGE z 0 -1", "ZUNIONSTORE u 2 z z"}},
	{"XADD x #-1 f value#", []string{
		"XLEN x", "XRANGE x # + COUNT 100", "XREVRANGE x + - COUNT 10", "XREAD COUNT 10 STREAMS x #",
		"XADD t MAXLEN 100 * f v", "XADD t MAXLEN 100 * f v; EXPIRE t 1000",
	}, []string{"COPY x u REPLACE"}},
	{"ARMSET a : # #", []string{
		"ARGET a #", "ARSET a # #", "ARSCAN a # 1000000 LIMIT 10", "ARRING r 100 v", "ARLASTITEMS a 10", "ARSET a # #; EXPIRE a 1000",
	}, []string{"AROP a 0 1000000 SUM", "ARGREP a - + MATCH 77777", "ARGREP a - + RE ^7+$"}},
	{"last SETRANGE t #0 x", nil, []string{"COPY t u REPLACE"}},
	{"last SETBIT b # 1", []string{"GETBIT b #", "SETBIT b # 1", "BITCOUNT b", "BITPOS b 1", "BITOP XOR t b b", "SETBIT b # 1; EXPIRE b 1000"}, nil},
	{"PFADD p : e#", []string{"PFADD p e#", "PFCOUNT p", "PFCOUNT p p", "PFMERGE t p", "PFADD p e#; EXPIRE p 1000"}, nil},
	{"GEOADD g : 13.~ 52.~ p#", []string{
		"GEOADD g 13.~ 52.~ p#", "GEOPOS g p#", "GEODIST g p# p#", "GEORADIUS g 13.5 52.5 100 m ASC", "GEOADD g 13.~ 52.~ p#; EXPIRE g 1000",
	}, nil},
	{`JSON.MERGE j $ {"f#":{"n":#}}`, []string{
		"JSON.GET j $.f#", "JSON.SET j $.f#.n 1", "JSON.NUMINCRBY j $.f#.n 1", "JSON.SET j $.f#.n 1; EXPIRE j 1000",
	}, nil},
}

// largestWhole is the most elements that fit in one reply.
const largestWhole = 100_000

// The small script is a fixed-window rate limit.
const script = "local n = redis.call('INCR', KEYS[1]) if n == 1 then redis.call('PEXPIRE', KEYS[1], 60000) end return n"
