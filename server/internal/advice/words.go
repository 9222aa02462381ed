package advice

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/fakestash/fakestash/internal/printable"
	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/store"
)

const (
	splitFix   = "Split it into many small keys: put a hash of each member's id in the key's name, as in name:0 to name:1023."
	shrinkFix  = "Keep values in the tens of KB: compress them, split them, or store them in object storage and keep only the path in Redis."
	ackFix     = "Send XACK for each entry once it is handled, and read with a small COUNT. If entries need no acknowledgement, read with NOACK."
	scanFix    = "Use SCAN with MATCH, and repeat it until the cursor is 0. Better still, keep the names that you need in a set."
	declareFix = "Pass every key that the script uses in KEYS, or give them all one hash tag, as in {user:1}:cart and {user:1}:orders."
)

var refusals = map[limits.Limit]struct{ unit, fix string }{
	limits.RequestSize:     {"bytes", "Send less in one command: write a collection in batches, and compress or split a big value."},
	limits.RecordSize:      {"bytes", "Split the value across several keys, or remove what is old from it."},
	limits.KeySize:         {"bytes", "Use a short name, such as the SHA-256 of the long one."},
	limits.DataSize:        {"bytes", "Give keys a TTL, delete what is not needed, turn eviction on, or choose a bigger plan."},
	limits.MonthlyCommands: {"commands", "Send fewer commands: poll less often, and join reads with MGET or HMGET. Or choose a bigger plan."},
	limits.Bandwidth:       {"bytes", "Read only the parts that you need and compress big values, or choose a bigger plan."},
	limits.Connections:     {"connections", "Share one client and close the ones that you are done with, or use the REST API, which keeps none open."},
	limits.PendingEntries:  {"entries", ackFix},
	limits.KeysMatches:     {"keys", scanFix},
	limits.KeysTotal:       {"keys", scanFix},
	limits.ScriptTime:      {"ns", "Do less in one run: handle a batch, and call the script again. The writes that it made before it was stopped remain."},
}

// subject is as in `The hash "users"`.
func (s *sighting) subject() string { return fmt.Sprintf(`The %s "%s"`, s.kind.Noun(), s.name()) }

// call is as in `HGETALL on "users"`.
func (s *sighting) call() string {
	if s.keySize == 0 {
		return cmp.Or(s.command, "A command")
	}
	return fmt.Sprintf(`%s on "%s"`, s.command, s.name())
}

// script names a script, with its first words, since few know theirs by its SHA1.
func (s *sighting) script() string {
	if strings.HasPrefix(s.command, "FCALL") {
		return fmt.Sprintf(`The function "%s"`, printable.Text(s.topic))
	}
	text := strings.Join(strings.Fields(s.text), " ")
	if start := clip(text, 60); start != text {
		text = start + "..."
	}
	return fmt.Sprintf("The script %s (%s)", s.topic, printable.Text(text))
}

// bound returns a sentence about a limit in bytes, unless the limit is off.
func bound(format string, limit int64) string {
	if limit == 0 {
		return ""
	}
	return " " + fmt.Sprintf(format, Bytes(limit))
}

func diskWords(s *sighting) (message, ahead, fix string) {
	return "fakestash could not move values to disk: " + printable.Text(s.text) + ".",
		"This is a fault of this machine, not of your code. Values stay in memory past the plan's limit, so reload stalls go unseen.",
		"Free some space in the data or temporary folder, and check that it can be written to."
}

func limitWords(s *sighting) (message, ahead, fix string) {
	limit, who := limits.Limit(s.topic), s.call()
	r := refusals[limit]
	figure, most := humanize.Comma(s.figure)+" "+r.unit, humanize.Comma(s.limit)+" "+r.unit
	switch limit {
	case limits.Connections:
		who = "A connection"
	case limits.ScriptTime:
		figure, most = time.Duration(s.figure).String(), time.Duration(s.limit).String()
	}
	text, _, _ := strings.Cut(s.text, " See https://")
	return fmt.Sprintf("%s hit the %s limit, at %s.", who, limit, figure),
		fmt.Sprintf("The limit is %s. The client gets: %s", most, printable.Text(text)), r.fix
}

func replyLimitWords(s *sighting) (message, ahead, _ string) {
	_, ahead, _ = limitWords(s)
	return fmt.Sprintf("%s failed, because its reply of %s bytes is over the request-size limit.", s.call(), humanize.Comma(s.figure)),
		ahead, readLess(s.command)
}

func replyWords(s *sighting) (message, ahead, fix string) {
	return fmt.Sprintf("%s replied with %s, which is %d%% of the limit.", s.call(), Bytes(s.figure), 100*s.figure/s.limit),
		fmt.Sprintf(`Once the reply passes %s, it fails with "ERR max request size exceeded".`, Bytes(s.limit)), readLess(s.command)
}

func readLess(command string) string {
	how := "ask for fewer keys or a smaller part in each command"
	switch command {
	case "HGETALL", "HKEYS", "HVALS":
		how = "use HMGET for the fields that you need, or HSCAN for a page"
	case "LRANGE":
		how = "give LRANGE a window, such as 0 99"
	case "SMEMBERS":
		how = "use SISMEMBER to test a member, or SSCAN for a page"
	case "ZRANGE", "ZREVRANGE", "ZRANGEBYSCORE", "ZREVRANGEBYSCORE", "ZRANGEBYLEX", "ZREVRANGEBYLEX":
		how = "ask for a window of ranks, such as 0 99, or add LIMIT"
	case "XRANGE", "XREVRANGE", "XREAD", "XREADGROUP":
		how = "pass a smaller COUNT, and go on from the last id"
	case "GET":
		how = "use GETRANGE for a part"
	}
	return "Read less at once: " + how + ". If you need all of it, split the data into smaller keys."
}

func cutWords(s *sighting) (message, ahead, fix string) {
	return fmt.Sprintf("%s had no COUNT, so it returned %s entries and left out the rest of its range. The stream has %s.",
			s.call(), humanize.Comma(s.limit), humanize.Comma(s.figure)),
		fmt.Sprintf("Upstash stops at %s entries and gives no error, where stock Redis returns them all.", humanize.Comma(s.limit)),
		`Pass COUNT, and read page after page: start each at "(" and the last id that you got, until one comes back short.`
}

func pendingWords(s *sighting) (message, ahead, fix string) {
	return fmt.Sprintf(`A consumer of the stream "%s" kept reading until it had %s entries that it had not acknowledged.`, s.name(), humanize.Comma(s.figure)),
		fmt.Sprintf("XREADGROUP fails once a read could take a consumer to %s.", humanize.Comma(s.limit)), ackFix
}

func stallWords(s *sighting) (message, ahead, fix string) {
	return fmt.Sprintf(`%s waited for the %s "%s", of %s %s, to come back from disk: about %s ms on Upstash (modelled).`,
			s.command, s.kind.Noun(), s.name(), humanize.Comma(s.other), s.kind.Elements(), humanize.Comma(s.figure)),
		"Upstash moves a key to disk when it is idle or memory is short. Every client of the key then waits, and for longer as it grows.",
		splitFix
}

func globalStallWords(s *sighting) (message, ahead, fix string) {
	message, _, fix = stallWords(s)
	return message, "It held the lock on the whole database meanwhile, so every client waited, whatever its key.",
		"Pass the key in the script's KEYS, so that it is loaded before the lock is taken. " + fix
}

func collectionWords(s *sighting) (message, ahead, fix string) {
	fix = splitFix
	if s.kind == store.List || s.kind == store.Stream {
		fix = "If it is a log, " + trimHow(s.kind) + ". If it is a queue, consume it faster, or split it into several keys."
	}
	if s.kind == store.Array {
		fix = "If it is a log, append with ARRING key 1000 value, which keeps the newest. Otherwise split it into several keys."
	}
	return fmt.Sprintf("%s reached %s %s.", s.subject(), humanize.Comma(s.figure), s.kind.Elements()),
		fmt.Sprintf("Past about %s, reading it whole is slow, and all its clients wait whenever it comes back from disk.", humanize.Comma(s.limit)) +
			bound("A reply over %s fails.", s.other), fix
}

func valueWords(s *sighting) (message, ahead, fix string) {
	return fmt.Sprintf("%s reached %s.", s.subject(), Bytes(s.figure)),
		fmt.Sprintf("A thousand reads of it send %s, which takes time and counts as bandwidth.", Bytes(1000*s.figure)) +
			bound("Over %s it cannot be written or read in one command.", s.limit), shrinkFix
}

func elementWords(s *sighting) (message, ahead, fix string) {
	_, ahead, fix = valueWords(s)
	return fmt.Sprintf("%s was given one value of %s.", s.subject(), Bytes(s.figure)), ahead, fix
}

func recordWords(s *sighting) (message, ahead, fix string) {
	return fmt.Sprintf("%s reached %s in all.", s.subject(), Bytes(s.figure)),
		fmt.Sprintf(`Over %s, adding to it fails with "ERR max single record size exceeded".`, Bytes(s.limit)),
		refusals[limits.RecordSize].fix
}

func trimHow(kind store.Kind) string {
	if kind == store.Stream {
		return "add with XADD key MAXLEN ~ 1000"
	}
	return "follow each push with LTRIM, as in LPUSH and then LTRIM key 0 999"
}

func untrimmedWords(s *sighting) (message, ahead, fix string) {
	return fmt.Sprintf("%s grew to %s %s. It has no TTL, and nothing was trimmed or removed from it.",
			s.subject(), humanize.Comma(s.figure), s.kind.Elements()),
		fmt.Sprintf("It will keep growing. Past about %s it gets slow.", humanize.Comma(s.limit)) + bound("Over %s, adding to it fails.", s.other),
		"Bound it from the first write: " + trimHow(s.kind) + ". Or give it a TTL with EXPIRE."
}

func keysWords(s *sighting) (message, ahead, fix string) {
	ahead = "KEYS gets slower with every key in the database."
	if s.limit > 0 {
		ahead += fmt.Sprintf(" From %s keys on, it is refused.", humanize.Comma(s.limit))
	}
	if s.other > 0 {
		ahead += fmt.Sprintf(" It fails if over %s match.", humanize.Comma(s.other))
	}
	return fmt.Sprintf(`KEYS "%s" went through the whole database, whose key count was %s.`, s.name(), humanize.Comma(s.figure)), ahead, scanFix
}

func undeclaredWords(s *sighting) (message, ahead, fix string) {
	return fmt.Sprintf(`%s used the key "%s", which is not in its KEYS.`, s.script(), s.name()),
		"If that key is on disk, the whole database waits while it loads. With allow-key-locking, the script would fail.", declareFix
}

func refusedKeyWords(s *sighting) (message, ahead, fix string) {
	return fmt.Sprintf(`%s was refused the key "%s", which is not in its KEYS.`, s.script(), s.name()),
		`A script that locks only its own keys gets "ERR Dynamic keys are not allowed" for any other.`, declareFix
}

const globalAhead = "While it runs, every other client waits, whatever its key."

func globalScriptWords(s *sighting) (message, ahead, fix string) {
	message = s.script() + " locked the whole database."
	if s.keySize > 0 {
		message = fmt.Sprintf(`%s locked the whole database to work on "%s".`, s.script(), s.name())
	}
	fix = `Make "#!lua flags=allow-key-locking" its first line`
	if strings.HasPrefix(s.command, "FCALL") {
		fix = "Register it with flags={'allow-key-locking'}"
	}
	return message, globalAhead, fix + ", and pass every key that it uses in KEYS. It then locks only those."
}

func queuedScriptWords(s *sighting) (message, ahead, fix string) {
	return s.script() + " ran inside MULTI, where a script locks the whole database even with allow-key-locking.",
		globalAhead, "Run it outside the transaction. A script is atomic by itself, so the other commands can move into it."
}
