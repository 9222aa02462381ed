package advice

// This file judges data as it lies in a file, with no command to go by.

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/store"
)

// StoredKey is one key of a file.
type StoredKey struct {
	Name []byte
	*store.Entry
	Record   int64 // the bytes that count against the record limit
	FullRead int64 // the size of a reply with all of the value
}

// Stored checks a key against a plan.
func (c *Collector) Stored(k *StoredKey, plan *limits.Plan) {
	note := func(f form, figure, limit int64) {
		c.add(f, &sighting{key: k.Name, kind: k.Kind, figure: figure, limit: limit, other: int64(k.Len())})
	}
	tooBig := plan.CheckRecord(k.Record)
	c.Unfit(k.Name, tooBig)
	c.Unfit(k.Name, plan.CheckKey(int64(len(k.Name))))

	whole := k.Kind == store.String || k.Kind == store.JSON
	switch {
	case plan.CheckRequest(k.FullRead) != nil:
		note(storedUnreadable, k.FullRead, plan.RequestSize)
	case near(k.FullRead, plan.RequestSize):
		note(storedReply, k.FullRead, plan.RequestSize)
	case whole && k.Size > maxValue:
		note(bigValue, k.Size, plan.RequestSize)
	}
	if tooBig == nil && near(k.Record, plan.RecordSize) {
		note(bigRecord, k.Record, plan.RecordSize)
	}
	if k.Len() > maxMembers && !k.Kind.Paged() { // what is paged comes back a page at a time
		note(storedStall, plan.ReloadTime(k.Len()).Milliseconds(), 0)
	}
}

// Unfit records that a limit would refuse a key, or with no name all of the data. err may be nil.
func (c *Collector) Unfit(name []byte, err error) {
	if refusal, ok := errors.AsType[*limits.Error](err); ok {
		c.add(storedUnfit, &sighting{key: name, topic: string(refusal.Limit), figure: refusal.Actual, limit: refusal.Max, text: refusal.Text})
	}
}

func unfitWords(s *sighting) (message, ahead, fix string) {
	what := fmt.Sprintf(`The key "%s"`, s.name())
	if limits.Limit(s.topic) == limits.DataSize {
		what = "The data"
	}
	_, ahead, fix = limitWords(s)
	return fmt.Sprintf("%s would not fit: at %s it is over the %s limit.", what, Bytes(s.figure), s.topic), ahead, fix
}

// wholeReads has the command that reads all of a kind.
var wholeReads = map[store.Kind]string{
	store.String: "GET", store.List: "LRANGE", store.Set: "SMEMBERS", store.SortedSet: "ZRANGE", store.Hash: "HGETALL", store.Stream: "XRANGE",
}

func storedReplyWords(s *sighting) (message, ahead, fix string) {
	verdict := "is near to being too big to read whole"
	if s.figure > s.limit {
		verdict = "cannot be read whole"
	}
	return fmt.Sprintf("%s %s: that takes about %s, which is %d%% of the limit.", s.subject(), verdict, Bytes(s.figure), 100*s.figure/s.limit),
		fmt.Sprintf(`A reply over %s fails with "ERR max request size exceeded".`, Bytes(s.limit)), readLess(wholeReads[s.kind])
}

func storedStallWords(s *sighting) (message, ahead, fix string) {
	_, ahead, _ = stallWords(s)
	_, _, fix = collectionWords(s)
	return fmt.Sprintf("%s has %s %s, so it will stall for about %s ms on Upstash (modelled) whenever it comes back from disk.",
		s.subject(), humanize.Comma(s.other), s.kind.Elements(), humanize.Comma(s.figure)), ahead, fix
}
