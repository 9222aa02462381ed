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

// subject names the key, as in `The hash "users"`.
func (s *sighting) subject() string { return fmt.Sprintf(`The %s "%s"`, s.kind.Noun(), s.name()) }

// call names the command and its key, as in `HGETALL on "users"`.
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
	if s.library != "" {
		return fmt.Sprintf("The script %s of %s", s.topic, s.library)
	}
	text := strings.Join(strings.Fields(s.text), " ")
	if start := printable.Cut(text, 60); start != text {
		text = start + "..."
	}
	return fmt.Sprintf("The script %s (%s)", s.topic, printable.Text(text))
}

// limitSentence returns a sentence about a limit in bytes, unless the limit is off.
func limitSentence(format string, limit int64) string {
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
	limit := limits.Limit(s.topic)
	who := s.call()
	r := refusals[limit]
	figure := humanize.Comma(s.figure) + " " + r.unit
	most := humanize.Comma(s.limit) + " " + r.unit
	switch limit {
	case limits.Connections:
		who = "A connection"
	case limits.RecordSize:
		r.fix = s.recordFix()
	case limits.ScriptTime:
		figure = time.Duration(s.figure).String()
		most = time.Duration(s.limit).String()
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

func cutWords(s *sighting) (message, ahead, fix string) {
	return fmt.Sprintf("%s had no COUNT, so it returned %s entries and left out the rest of its range. The stream has %s.",
			s.call(), humanize.Comma(s.limit), humanize.Comma(s.figure)),
		fmt.Sprintf("Upstash stops at %s entries and gives no error, where stock Redis returns them all.", humanize.Comma(s.limit)), pageFix
}

func pendingWords(s *sighting) (message, ahead, fix string) {
	return fmt.Sprintf(`A consumer of the stream "%s" kept reading until it had %s entries that it had not acknowledged.`, s.name(), humanize.Comma(s.figure)),
		fmt.Sprintf("XREADGROUP fails once a read could take a consumer to %s.", humanize.Comma(s.limit)), ackFix
}

func stallWords(s *sighting) (message, ahead, fix string) {
	return fmt.Sprintf(`%s waited for the %s "%s", of %s %s, to come back from disk: about %s ms on Upstash (modelled).`,
			s.command, s.kind.Noun(), s.name(), humanize.Comma(s.other), s.kind.Elements(), humanize.Comma(s.figure)),
		"Upstash moves a key to disk when it is idle or memory is short. Every client of the key then waits, and for longer as it grows.",
		s.smallerFix()
}

func globalStallWords(s *sighting) (message, ahead, fix string) {
	message, _, fix = stallWords(s)
	return message, "It held the lock on the whole database meanwhile, so every client waited, whatever its key.",
		"Pass the key in the script's KEYS, so that it is loaded before the lock is taken. " + fix
}

// streamAhead is all that a long stream leads to. Upstash keeps its entries on disk, so
// it has no stall, and they are outside the record size.
const streamAhead = "Every entry counts towards the database's size, and XRANGE without COUNT silently returns only the first of them."

func collectionWords(s *sighting) (message, ahead, fix string) {
	ahead = fmt.Sprintf("Past about %s, reading it whole is slow, and all its clients wait whenever it comes back from disk.", humanize.Comma(s.limit)) +
		limitSentence("A reply over %s fails.", s.other)
	if s.kind == store.Stream {
		ahead = streamAhead
	}
	return fmt.Sprintf("%s reached %s %s.", s.subject(), humanize.Comma(s.figure), s.kind.Elements()), ahead, s.smallerFix()
}

func valueWords(s *sighting) (message, ahead, fix string) {
	return fmt.Sprintf("%s reached %s.", s.subject(), Bytes(s.figure)),
		fmt.Sprintf("A thousand reads of it send %s, which takes time and counts as bandwidth.", Bytes(1000*s.figure)) +
			limitSentence("Over %s it cannot be written or read in one command.", s.limit), s.smallerFix()
}

func elementWords(s *sighting) (message, ahead, fix string) {
	_, ahead, _ = valueWords(s)
	return fmt.Sprintf("%s was given one value of %s.", s.subject(), Bytes(s.figure)), ahead, shrinkFix
}

func recordWords(s *sighting) (message, ahead, fix string) {
	part := "all"
	if s.kind == store.Stream {
		part = "groups and pending entries"
	}
	return fmt.Sprintf("%s reached %s in %s.", s.subject(), Bytes(s.figure), part),
		fmt.Sprintf(`Over %s, adding more fails with "ERR max single record size exceeded".`, Bytes(s.limit)),
		s.recordFix()
}

func untrimmedWords(s *sighting) (message, ahead, fix string) {
	ahead = fmt.Sprintf("Past about %s it gets slow.", humanize.Comma(s.limit)) + limitSentence("Over %s, adding to it fails.", s.other)
	how := trimList
	if s.kind == store.Stream {
		ahead = streamAhead
		how = trimStream
	}
	return fmt.Sprintf("%s grew to %s %s. It has no TTL, and nothing was trimmed or removed from it.",
			s.subject(), humanize.Comma(s.figure), s.kind.Elements()),
		"It will keep growing. " + ahead, "Bound it from the first write: " + how + ". Or give it a TTL, as in EXPIRE key 86400 NX."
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
		"If that key is on disk, the whole database waits while it loads. With allow-key-locking, the script would fail.", s.scriptFix(declareFix)
}

func refusedKeyWords(s *sighting) (message, ahead, fix string) {
	return fmt.Sprintf(`%s was refused the key "%s", which is not in its KEYS.`, s.script(), s.name()),
		`A script that locks only its own keys gets "ERR Dynamic keys are not allowed" for any other.`, s.scriptFix(declareFix)
}

const globalAhead = "While it runs, every other client waits, whatever its key."

func globalScriptWords(s *sighting) (message, ahead, fix string) {
	message = s.script() + " locked the whole database."
	if s.keySize > 0 {
		message = fmt.Sprintf(`%s locked the whole database to work on "%s".`, s.script(), s.name())
	}
	switch {
	case strings.HasPrefix(s.command, "FCALL"):
		fix = "Register it with redis.register_function{function_name='name', callback=callback, flags={'allow-key-locking'}}"
	case strings.HasPrefix(s.text, "#!"):
		fix = `Add allow-key-locking to the flags on its first line, as in "#!lua flags=no-writes,allow-key-locking"`
	default:
		fix = `Make "#!lua flags=allow-key-locking" its first line, with not even a line break before it`
	}
	return message, globalAhead, s.scriptFix(fix + ". Pass every key that it uses in KEYS, and run it outside MULTI. It then locks only those keys.")
}

func queuedScriptWords(s *sighting) (message, ahead, fix string) {
	return s.script() + " ran inside MULTI, where a script locks the whole database even with allow-key-locking.",
		globalAhead, "Run it outside the transaction. A script is atomic by itself, so the other commands can move into it."
}
