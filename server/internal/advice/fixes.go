package advice

import (
	"strings"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/store"
)

// What to change. A fix must suit the type of the key, and a test runs each command in it as it is written.

const (
	splitFix   = "Split it into many small keys: put a hash of each member's id in the key's name, as in name:0 to name:1023."
	shrinkFix  = "Keep values in the tens of KB: compress them, split them, or store them in object storage and keep only the path in Redis."
	ackFix     = "Send XACK for each entry once it is handled, and read with a small COUNT. If entries need no acknowledgement, read with NOACK."
	scanFix    = "Use SCAN 0 MATCH pattern COUNT 1000, and repeat it with the cursor that it gives until that is 0. Better still, keep the names that you need in a set."
	pageFix    = `Pass COUNT, and read page after page: start each at "(" and the last id that you got, until one comes back short.`
	declareFix = "Pass every key that the script uses in KEYS. If it must build a name, give that the hash tag of a key in KEYS, as with {user:1}:cart and {user:1}:orders."
	trimList   = "follow each LPUSH with LTRIM key 0 999, or each RPUSH with LTRIM key -1000 -1"
	trimStream = "add with XADD key MAXLEN ~ 1000 * field value, or a length that your slowest reader never falls behind"
)

var refusals = map[limits.Limit]struct{ unit, fix string }{
	limits.RequestSize:     {"bytes", "Send less in one command: write a collection in batches, and compress or split a big value."},
	limits.RecordSize:      {"bytes", ""}, // by type
	limits.KeySize:         {"bytes", "Use a short name, such as the SHA-256 of the long one."},
	limits.DataSize:        {"bytes", "Give keys a TTL, delete what is not needed, turn eviction on, or choose a bigger plan."},
	limits.MonthlyCommands: {"commands", "Send fewer commands: poll less often, and join reads with MGET or HMGET. Or choose a bigger plan."},
	limits.Bandwidth:       {"bytes", "Read only the parts that you need and compress big values, or choose a bigger plan."},
	limits.Connections:     {"connections", "Share one client and close the ones that you are done with, or use the REST API, which keeps none open."},
	limits.PendingEntries:  {"entries", ackFix},
	limits.KeysMatches:     {"keys", scanFix},
	limits.KeysTotal:       {"keys", scanFix},
	limits.Indexes:         {"indexes", "Drop the indexes that you no longer use, give one index several prefixes, or choose a bigger plan."},
	limits.IndexDocuments:  {"documents", "Delete or expire old documents, narrow the index's prefix, or choose a bigger plan."},
	limits.ScriptTime:      {"ns", "Do less in one run: handle a batch, and call the script again. The writes that it made before it was stopped remain."},
}

// smallerFix says how to make a key of the sighting's type smaller, and keep what that type is for.
func (s *sighting) smallerFix() string {
	switch s.kind {
	case store.String, store.None:
		return s.stringFix()
	case store.JSON:
		return "Split it into several documents, such as one for each item of its largest array. Until then, read only a part, as in JSON.GET key $.name."
	case store.List:
		return "If it is a log, " + trimList + ". If it is a queue, consume it faster, or split it into several keys."
	case store.Stream:
		return "Bound it: " + trimStream + "."
	case store.Set:
		return splitFix + " If you only count the members, PFADD and PFCOUNT estimate that in 12 KB."
	case store.SortedSet:
		if strings.HasPrefix(s.command, "GEO") {
			return "Keep a key for each region, such as a city, and search the regions that the area touches."
		}
		return "Trim it after each write: ZREMRANGEBYRANK key 0 -1001 keeps the 1,000 highest scores, and ZREMRANGEBYRANK key 1000 -1 the lowest. " +
			"Or rank each period in a key of its own, such as name:2030-01-31, with a TTL."
	case store.Array:
		return "If it is a log, append with ARRING key 1000 value, which keeps the newest. Otherwise keep each range of indexes in a key of its own."
	case store.Vector:
		return "Use fewer dimensions, delete the vectors that are no longer needed, or keep an index for each tenant or topic."
	}
	return splitFix
}

func (s *sighting) stringFix() string {
	switch s.command {
	case "SETBIT", "BITFIELD", "BITOP":
		return "Split the bitmap by offset: keep bit n in the key name:(n / 500000), at the offset n % 500000."
	case "APPEND":
		return "Keep the pieces in a list: RPUSH key piece, and then LTRIM key -1000 -1."
	}
	return shrinkFix
}

// recordFix is for a key that nears the record size, or is over it.
func (s *sighting) recordFix() string {
	switch s.kind {
	case store.Stream:
		return "Its entries do not count. Send XACK for each entry once it is handled, and remove idle consumers with XGROUP DELCONSUMER."
	case store.String, store.JSON, store.Vector, store.None:
		return s.smallerFix()
	}
	return s.smallerFix() + " If it has few members, make each smaller."
}

// readLess says how to get a smaller reply than a command gave.
func readLess(command string) string {
	how := "ask for fewer keys or a smaller part in each command"
	switch command {
	case "HGETALL", "HKEYS", "HVALS":
		how = "use HMGET key field for the fields that you need, or HSCAN key 0 COUNT 100 for a page. A page gets slower as the hash grows, so split a big one"
	case "LRANGE":
		how = "read a window, as in LRANGE key 0 99"
	case "SMEMBERS":
		how = "use SISMEMBER key member to test a member, or SSCAN key 0 COUNT 100 for a page"
	case "SUNION", "SINTER", "SDIFF":
		how = "keep the result with " + command + "STORE, and read it in pages with SSCAN"
	case "ZUNION", "ZINTER", "ZDIFF":
		how = "keep the result with " + command + "STORE, and read it in pages with ZRANGE"
	case "ZRANGE":
		how = "read a window of ranks, as in ZRANGE key 0 99, or with BYSCORE or BYLEX add LIMIT 0 100"
	case "ZREVRANGE":
		how = "read a window of ranks, as in ZREVRANGE key 0 99"
	case "ZRANGEBYSCORE", "ZREVRANGEBYSCORE", "ZRANGEBYLEX", "ZREVRANGEBYLEX":
		how = "add LIMIT 0 100, and raise the offset for each further page"
	case "GEOSEARCH", "GEORADIUS", "GEORADIUS_RO", "GEORADIUSBYMEMBER", "GEORADIUSBYMEMBER_RO":
		how = "add ASC COUNT 100 for the nearest, or search a smaller area"
	case "XRANGE", "XREVRANGE", "XREAD", "XREADGROUP":
		how = "pass a smaller COUNT, and go on from the last id"
	case "GET":
		how = "read a part, as in GETRANGE key 0 9999, or split the value"
	case "JSON.GET", "JSON.MGET":
		how = "give the path of the part that you need, as in JSON.GET key $.name"
	case "ARSCAN", "ARGETRANGE":
		how = "read a window of indexes, as in " + command + " key 0 99"
	case "EVAL", "EVALSHA", "EVAL_RO", "EVALSHA_RO", "FCALL", "FCALL_RO":
		how = "return one page from each run of the script"
	}
	return "Read less at once: " + how + "."
}

// scriptFix returns the fix for a script of the user's own. A library's script is not theirs to edit, so it gets other advice.
func (s *sighting) scriptFix(own string) string {
	if s.library == "" {
		return own
	}
	return "The script is in " + s.library + ", not in your code. See if a newer version mends it, and otherwise accept it with the rule below."
}
