package replay

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fakestash/fakestash/server"
)

// The article's data.
const (
	bigKey    = "sessions"
	bigFields = 1_000_000
	shards    = 1024
)

var fieldValue = strings.Repeat("v", 32)

const fillDepth = 16 // commands in one pipeline

func field(i int) string { return "f" + strconv.Itoa(i) }

// fillHash replaces a key with a hash of the fields f0, f1 and so on.
func (db *database) fillHash(key string, fields int) {
	db.lab.check(db.Fill(key, server.Shape{Count: fields}))
}

func (db *database) fillList(key string, items int) {
	db.lab.check(db.Fill(key, server.Shape{Type: "list", Count: items}))
}

// fill runs commands in short pipelines.
func (c *client) fill(commands iter.Seq[[]string]) {
	var requests []byte
	n := 0
	for args := range commands {
		requests = appendCommand(requests, args...)
		n++
		if n == fillDepth {
			c.pipeline(requests, n)
			requests, n = requests[:0], 0
		}
	}
	c.pipeline(requests, n)
}

// repeat runs one command n times.
func (c *client) repeat(n int, args ...string) {
	c.fill(slices.Values(slices.Repeat([][]string{args}, n)))
}

// shardKey is the article's way to choose which of 1,024 hashes holds a field.
func shardKey(base, field string) string {
	var hash uint32
	for _, char := range field {
		hash = hash*31 + uint32(char)
	}
	return base + ":" + strconv.Itoa(int(hash%shards))
}

// fillShards spreads fillHash's fields by shardKey, and returns one field of each hash.
func (c *client) fillShards(base string, fields int) (samples []string) {
	commands := map[string][]string{}
	for i := range fields {
		name := field(i)
		key := shardKey(base, name)
		if commands[key] == nil {
			commands[key] = []string{"HSET", key}
			samples = append(samples, name)
		}
		commands[key] = append(commands[key], name, fieldValue)
	}
	c.fill(maps.Values(commands))
	return samples
}
