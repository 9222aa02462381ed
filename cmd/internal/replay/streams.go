package replay

import (
	"regexp"

	"github.com/tidwall/redcon"
)

var pendingFull = regexp.MustCompile(`^ERR XReadGroup is cancelled\. Pending Entries List limit per consumer is ` +
	`about to be reached\. Limit: 1000, Current PEL size: 900, Requested Read: 100\b`)

const streamEntries = 5000

func playStreams(l *lab) {
	l.step("reading, consuming and trimming streams")
	db := l.start()
	db.repeat(streamEntries, "XADD", "events", "*", "event", fieldValue)
	l.table("XRANGE of 5,000 entries", "",
		same("With no COUNT", count(1000), count(len(db.do("XRANGE", "events", "-", "+").items()))),
		same("With COUNT 3000", count(3000), count(len(db.do("XRANGE", "events", "-", "+", "COUNT", "3000").items()))),
		same("In pages of 1,000", count(streamEntries), count(db.pageStream("events"))))
	consumeWithoutAck(l, db, "events")

	db.repeat(20_000, "XADD", "capped", "MAXLEN", "~", "1000", "*", "event", fieldValue)
	length := db.do("XLEN", "capped").int()
	l.table("MAXLEN ~ 1000", "Upstash's rule is not published. Here a stream is trimmed once it is half as long again.", Row{
		Experiment: "Entries after 20,000 writes", Article: count(1390), Ours: count(length),
		Rule: "1,200 to 1,500", Reproduced: length >= 1200 && length <= 1500,
	})
}

// pageStream counts a stream's entries, paging by the last id.
func (c *client) pageStream(key string) (entries int) {
	for start := "-"; entries <= streamEntries; {
		ids := entryIDs(c.do("XRANGE", key, start, "+", "COUNT", "1000").items())
		if len(ids) == 0 {
			break
		}
		entries += len(ids)
		start = "(" + ids[len(ids)-1]
	}
	return entries
}

func consumeWithoutAck(l *lab, db *database, key string) {
	db.do("XGROUP", "CREATE", key, "workers", "0")
	read := func() reply {
		return db.try("XREADGROUP", "GROUP", "workers", "worker", "COUNT", "100", "STREAMS", key, ">")
	}
	var pending []string
	last := read()
	for len(last.items(0, 1)) > 0 && len(pending) < streamEntries {
		pending = append(pending, entryIDs(last.items(0, 1))...)
		last = read()
	}
	refusal := last.refusal()
	next := verdict(last, pendingFull)
	db.do(append([]string{"XACK", key, "workers"}, pending...)...)
	l.table("XREADGROUP COUNT 100, with no XACK", refusal,
		same("Entries delivered", count(900), count(len(pending))),
		same("The next read", refused, next),
		same("Entries read after XACK", count(100), count(len(read().items(0, 1)))))
}

func entryIDs(entries []redcon.RESP) (ids []string) {
	for _, entry := range entries {
		entry.ForEach(func(id redcon.RESP) bool {
			ids = append(ids, id.String())
			return false
		})
	}
	return ids
}
