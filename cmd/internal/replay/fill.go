package replay

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// The article's data.
const (
	bigKey    = "sessions"
	bigFields = 1_000_000
	shards    = 1024
)

var (
	fieldValue = strings.Repeat("v", 32)
	listItem   = strings.Repeat("v", 40)
)

const (
	fillBatch = 1000 // elements in one command
	fillDepth = 16   // commands in one pipeline
)

func field(i int) string { return "f" + strconv.Itoa(i) }

// fill runs commands in short pipelines. It does not keep a command's slice.
func (c *client) fill(commands iter.Seq[[]string]) {
	var requests []byte
	n := 0
	for args := range commands {
		requests = appendCommand(requests, args...)
		if n++; n == fillDepth {
			c.pipeline(requests, n)
			requests, n = requests[:0], 0
		}
	}
	c.pipeline(requests, n)
}

// batches spreads the elements from one number up to another over commands that begin with head.
func batches(head []string, from, to int, add func(args []string, i int) []string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		args := slices.Clone(head)
		for ; from < to; from += fillBatch {
			args = args[:len(head)]
			for i := from; i < min(from+fillBatch, to); i++ {
				args = add(args, i)
			}
			if !yield(args) {
				return
			}
		}
	}
}

// fillHash grows a hash until it has the fields f0, f1 and so on.
func (c *client) fillHash(key string, fields int) {
	c.fill(batches([]string{"HSET", key}, c.do("HLEN", key).int(), fields, func(args []string, i int) []string {
		return append(args, field(i), fieldValue)
	}))
}

// fillList grows a list to a length.
func (c *client) fillList(key string, items int) {
	c.fill(batches([]string{"RPUSH", key}, c.do("LLEN", key).int(), items, func(args []string, _ int) []string {
		return append(args, listItem)
	}))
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
			commands[key], samples = []string{"HSET", key}, append(samples, name)
		}
		commands[key] = append(commands[key], name, fieldValue)
	}
	c.fill(maps.Values(commands))
	return samples
}
