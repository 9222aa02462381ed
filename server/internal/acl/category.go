package acl

import (
	"math/bits"
	"slices"
	"strings"
)

// Category is a set of ACL categories.
type Category uint32

// The categories.
const (
	Keyspace Category = 1 << iota
	Read
	Write
	Set
	SortedSet
	List
	Hash
	String
	Bitmap
	HyperLogLog
	Geo
	Stream
	PubSub
	Admin
	Fast
	Slow
	Blocking
	Dangerous
	Connection
	Transaction
	Scripting
	JSON
	Array
	Vector

	allCategories = ^Category(0)
)

// CategoryNames names the categories, in the order of their bits.
var CategoryNames = []string{
	"keyspace", "read", "write", "set", "sortedset", "list", "hash", "string", "bitmap", "hyperloglog", "geo",
	"stream", "pubsub", "admin", "fast", "slow", "blocking", "dangerous", "connection", "transaction", "scripting", "json",
	"array", "vector",
}

// ParseCategory returns the category with the given name, in any case, or 0.
func ParseCategory(name string) Category {
	if i := slices.Index(CategoryNames, strings.ToLower(name)); i >= 0 {
		return 1 << i
	}
	return 0
}

// name names one category, or all of them.
func (c Category) name() string {
	if c == allCategories {
		return "all"
	}
	return CategoryNames[bits.TrailingZeros32(uint32(c))]
}

// Command is what ACL rules know of a command.
type Command struct {
	Name       string // in lower case, such as "get" or "xgroup|create"
	Categories Category
}
