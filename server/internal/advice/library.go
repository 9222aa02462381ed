package advice

import (
	"slices"
	"strings"
)

// libraries recognizes the scripts of published libraries by lines that only they have. Such lines
// usually survive a new version, which a SHA1 does not.
var libraries = []struct {
	name  string
	marks []string // all are in the script
}{
	{"@upstash/lock", []string{"-- Check if the current UUID still holds the lock"}},
	{"@upstash/ratelimit", []string{"local incrementBy ", "-- increment rate per request at a given value"}},
	{"@upstash/ratelimit", []string{"local incrementBy ", "-- identifier including prefixes"}},
	{"@upstash/ratelimit", []string{"local currentKey ", "-- identifier including prefixes"}},
	{"@upstash/ratelimit", []string{"local incrementBy ", `redis.call("HSET", key, id, incrementBy)`}},
	{"@upstash/ratelimit", []string{"local maxTokens ", `redis.call("HMGET", key, "refilledAt", "tokens")`}},
	{"@upstash/ratelimit", []string{"local tokens = 0\n", "local value = redis.call('GET', key)\n", "tokens = value\n"}},
	{"@upstash/ratelimit", []string{"local tokens = 0\n", `local fields = redis.call("HGETALL", key)`, "return fields\n"}},
	{"@upstash/ratelimit", []string{"local pattern = KEYS[1]", "-- Continue scanning until cursor is 0 (end of keyspace)"}},
	{"@upstash/ratelimit", []string{"local allDenyListsKey "}},
	// These two are in its dependency @upstash/core-analytics.
	{"@upstash/ratelimit", []string{"local first_timestamp = ", "local zunion_params = "}},
	{"@upstash/ratelimit", []string{"local fieldValue = obj[field]", "count[fieldValue] = score"}},
	{"bullmq", []string{"--[[\n", "\n]]\n", "local rcall = redis.call"}},
}

// libraryOf returns the published library that a script is from, or "".
func libraryOf(source string) string {
	for _, library := range libraries {
		if !slices.ContainsFunc(library.marks, func(mark string) bool { return !strings.Contains(source, mark) }) {
			return library.name
		}
	}
	return ""
}
