package advice

// form is one way in which a kind of finding comes about, with words of its own.
type form uint8

// The forms, the most serious first. Those up to cutRange are failures.
const (
	diskFailure form = iota
	lacking
	databaseLimit
	keyLimit
	replyLimit
	storedUnfit
	storedUnreadable
	refusedKey
	cutRange
	staleSearch
	bigReply
	storedReply
	pending
	globalStall
	reloadStall
	storedStall
	undeclaredKey
	bigCollection
	bigRecord
	bigValue
	bigElement
	untrimmed
	keysScan
	globalScript
	queuedScript
	forms
)

// grouping is what a form's cases are grouped by, and what is counted.
type grouping uint8

const (
	byKey     grouping = iota // the key's shape; counts keys
	byCommand                 // the key's shape and the topic; counts commands
	byTopic                   // the topic alone; counts commands
)

var descriptions = [forms]struct {
	kind  string
	by    grouping
	unit  string // "" for that of the limit that was hit
	words func(*sighting) (message, ahead, fix string)
}{
	diskFailure:   {"disk-failure", byTopic, "bytes", diskWords},
	lacking:       {"unsupported", byTopic, "uses", lackWords},
	databaseLimit: {"limit-hit", byTopic, "", limitWords},
	keyLimit:      {"limit-hit", byCommand, "", limitWords},
	replyLimit:    {"limit-hit", byCommand, "", replyLimitWords},
	refusedKey:    {"undeclared-key", byTopic, "runs", refusedKeyWords},
	cutRange:      {"cut-range", byCommand, "entries", cutWords},
	staleSearch:   {"index-lag", byCommand, "updates", staleSearchWords},
	bigReply:      {"big-reply", byCommand, "bytes", replyWords},
	pending:       {"pending", byKey, "entries", pendingWords},
	globalStall:   {"reload-stall", byCommand, "ms", globalStallWords},
	reloadStall:   {"reload-stall", byCommand, "ms", stallWords},
	undeclaredKey: {"undeclared-key", byTopic, "runs", undeclaredWords},
	bigCollection: {"big-collection", byKey, "members", collectionWords},
	bigRecord:     {"big-value", byKey, "bytes", recordWords},
	bigValue:      {"big-value", byKey, "bytes", valueWords},
	bigElement:    {"big-value", byKey, "bytes", elementWords},
	untrimmed:     {"untrimmed", byKey, "members", untrimmedWords},
	keysScan:      {"keys", byCommand, "keys", keysWords},
	globalScript:  {"global-script", byTopic, "runs", globalScriptWords},
	queuedScript:  {"global-script", byTopic, "runs", queuedScriptWords},

	storedUnfit:      {"limit-hit", byKey, "", unfitWords},
	storedUnreadable: {"big-reply", byKey, "bytes", storedReplyWords},
	storedReply:      {"big-reply", byKey, "bytes", storedReplyWords},
	storedStall:      {"reload-stall", byKey, "ms", storedStallWords},
}
