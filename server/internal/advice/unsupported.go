package advice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fakestash/fakestash/internal/printable"
	"github.com/fakestash/fakestash/server/internal/command"
	"github.com/fakestash/fakestash/server/internal/unsupported"
)

// Unsupported records a use of something that Upstash lacks, whether or not it was
// refused here. by is nil if the Go API made the use.
func (c *Collector) Unsupported(by *command.Call, keys []command.Key, use *unsupported.Error) {
	c.add(lacking, &sighting{
		by: by, key: firstKey(keys), topic: use.What, command: cmp.Or(commandOf(by), use.What), text: use.Text, fix: use.Instead,
	})
}

// probes is what clients try on connecting, and do without if it fails.
var probes = []string{
	"CLIENT MAINT_NOTIFICATIONS", // go-redis, node-redis, redis-py, Lettuce
	"CLIENT CAPA",                // Valkey's clients
	"COMMAND DOCS",               // redis-cli
	"SENTINEL",                   // StackExchange.Redis
	"CLUSTER",                    // rueidis, valkey-go, StackExchange.Redis
}

// clusterClients lists the libraries that send CLUSTER only when they are set up for a cluster.
// They cannot work without it, so their use of it is no mere probe.
var clusterClients = []string{"go-redis", "ioredis", "node-redis", "redis-py", "jedis", "lettuce"}

// Expected reports whether a client made a use of its own accord, knowing that it may fail.
func Expected(client *command.Client, use *unsupported.Error, connecting bool) bool {
	// rueidis sends SUNSUBSCRIBE to clean up a connection. Real use of shard channels is still found,
	// by its SSUBSCRIBE.
	if use.What == "SUNSUBSCRIBE" {
		return true
	}
	library := strings.ToLower(client.Label().Library)
	if use.What == "CLUSTER" && slices.ContainsFunc(clusterClients, func(name string) bool { return strings.HasPrefix(library, name) }) {
		return false
	}
	return connecting && slices.Contains(probes, use.What)
}

func lackWords(s *sighting) (message, ahead, fix string) {
	message = "Upstash does not support " + printable.Text(s.topic) + "."
	if s.keySize > 0 {
		message += fmt.Sprintf(` It was used on "%s".`, s.name())
	}
	text, _, _ := strings.Cut(s.text, " See https://")
	return message, "It fails on Upstash, even if your code hides the error: " + printable.Text(text), cmp.Or(s.fix, instead(s.topic))
}

// instead returns what to use in place of a command. It looks for the full name, then its first
// word, then its family, such as FT.*.
func instead(what string) string {
	name, overREST := strings.CutSuffix(what, unsupported.OverREST)
	table := substitutes
	otherwise := "Check its spelling, or do without it: https://upstash.com/docs/redis/overall/rediscompatibility lists what Upstash has."
	if overREST {
		table = restSubstitutes
		otherwise = "Leave it out, as a REST request has no connection to act on. Or use a client of the Redis protocol."
	}
	first, _, _ := strings.Cut(name, " ")
	family, _, _ := strings.Cut(name, ".")
	for _, name := range []string{name, first, family + ".*"} {
		for _, row := range table {
			if slices.Contains(strings.Split(row.commands, ", "), name) {
				return row.fix
			}
		}
	}
	return otherwise
}

type substitute struct{ commands, fix string }

var substitutes = []substitute{
	{"SORT, SORT_RO", "Keep the members in a sorted set and read them in order with ZRANGE. Or read them with LRANGE or SMEMBERS, and sort them in your code."},
	{"MOVE, SWAPDB", "Upstash has only database 0. Keep data apart with a prefix on its keys, and move a key with RENAME."},
	{"OBJECT", "Use TYPE for a key's type, MEMORY USAGE for its size, and a TTL to drop what is idle."},
	{"LCS", "Read both strings with MGET, and compare them in your code."},
	{"SPUBLISH, SSUBSCRIBE, SUNSUBSCRIBE, PUBSUB SHARDCHANNELS, PUBSUB SHARDNUMSUB", "Use plain channels: PUBLISH, SUBSCRIBE and PUBSUB CHANNELS."},
	{"CLUSTER, ASKING, READONLY, READWRITE, SENTINEL", "Upstash has one endpoint. Use the plain client, not the one for a cluster or for Sentinel."},
	{"CLIENT TRACKING, CLIENT CACHING, CLIENT TRACKINGINFO, CLIENT GETREDIR", "Turn off the client's own caching. In rueidis, set DisableCache."},
	{"CLIENT KILL, CLIENT UNBLOCK", "Close the connection from its own client, and give a blocking command a timeout."},
	{"CLIENT", "Turn off the client option that sends it. Upstash has only CLIENT GETNAME, ID, INFO, LIST, SETINFO and SETNAME."},
	{"MIGRATE", "Copy each key with DUMP and RESTORE."},
	{"XSETID", "Give XADD the id that the next entry should have."},
	{"FUNCTION DUMP, FUNCTION RESTORE", "Keep the library's source with your code, and send it with FUNCTION LOAD REPLACE."},
	{"MEMORY", "Use MEMORY USAGE for one key, and INFO for the database."},
	{"SAVE, BGSAVE, BGREWRITEAOF, LASTSAVE", "Leave it out. Upstash stores every write on disk, and makes backups from its console."},
	{"SLOWLOG, LATENCY", "Time the commands in your client, or watch them with MONITOR."},
	{"ROLE, REPLICAOF, SLAVEOF, FAILOVER, SYNC, PSYNC, REPLCONF, SHUTDOWN, DEBUG, MODULE, CONFIG", "Leave it out. Upstash runs the server and its replicas itself, and INFO shows their state."},
	{"FT.*", "Use Upstash's own search: SEARCH.CREATE for an index, and SEARCH.QUERY to query it."},
	{"TS.*", "Keep the samples in a stream: add them with XADD, and read a span of time with XRANGE."},
	{"BF.*, CF.*", "Keep the members in sets, with SADD and SISMEMBER, or build the filter on SETBIT and GETBIT."},
	{"TOPK.*, CMS.*", "Count in a sorted set with ZINCRBY, and read the top with ZRANGE key 0 9 REV."},
	{"VADD, VSIM, VREM, VCARD, VDIM, VEMB, VINFO", "Use Upstash's own vectors: VECTOR.CREATE, VECTOR.ADD and VECTOR.QUERY."},
}

const orConnect = " To wait for data, use a client of the Redis protocol."

var restSubstitutes = []substitute{
	{"BLPOP, BRPOP, BLMPOP", "Poll with LPOP, RPOP or LMPOP." + orConnect},
	{"BLMOVE, BRPOPLPUSH", "Poll with LMOVE." + orConnect},
	{"BZPOPMIN, BZPOPMAX, BZMPOP", "Poll with ZPOPMIN, ZPOPMAX or ZMPOP." + orConnect},
	{"XREAD, XREADGROUP", "Leave BLOCK out, and poll." + orConnect},
	{"MULTI, EXEC, DISCARD", "Send the whole transaction to /multi-exec, as the SDKs' multi() does."},
	{"WATCH, UNWATCH", "Check and write in one step: use SET with IFEQ, or a script."},
	{"SUBSCRIBE, PSUBSCRIBE, UNSUBSCRIBE, PUNSUBSCRIBE, MONITOR", "Open an event stream at /subscribe/CHANNEL, /psubscribe/PATTERN or /monitor, and close it to leave."},
	{"AUTH, HELLO", "Leave it out, and send the token in the Authorization header."},
}
