package acl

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
)

// Command is what ACL rules know of a command.
type Command struct {
	Name       string // in lower case, such as "get" or "xgroup|create"
	Categories Category
}
