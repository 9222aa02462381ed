package replay

import (
	"bytes"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/fakestash/fakestash/internal/upstash"
	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

const fullLatencyNote = "With --latency full. Times are medians."

// twins are two servers with the same data: one under full latency, and one with the model off.
type twins struct{ full, off *database }

func (l *lab) startTwins() twins {
	return twins{l.start(server.WithLatency(server.LatencyFull)), l.start(modelOff)}
}

func (t twins) each(do func(*database)) {
	do(t.full)
	do(t.off)
}

// read is the row of one command, which took the article so many milliseconds.
func (t twins) read(experiment string, article float64, args ...string) Row {
	return t.full.lab.retryRow(func() Row {
		return latencyTolerance.near(experiment, millis(article), t.full.typical(args))
	}).beside(t.off.typical(args))
}

func (c *client) typical(args []string) time.Duration {
	return typical(func() time.Duration { return c.do(args...).took })
}

func playValueTimes(l *lab) {
	l.step("reading values of 1 KB to 9 MB")
	t := l.startTwins()
	var rows []Row
	for _, value := range []struct {
		name    string
		size    int
		article float64
	}{
		{"1 KB", limits.KiB, 1.0}, {"10 KB", 10 * limits.KiB, 1.2}, {"100 KB", 100 * limits.KiB, 1.6},
		{"400 KB", 400 * limits.KiB, 2.2}, {"1 MB", limits.MiB, 3.3}, {"9 MB", 9 * limits.MiB, 23.8},
	} {
		t.each(func(db *database) { db.do("SET", value.name, strings.Repeat("v", value.size)) })
		rows = append(rows, t.read(value.name, value.article, "GET", value.name))
	}
	l.table("GET by one client", "", rows...)

	l.step("1,000 reads by 20 clients")
	l.table("1,000 GETs by 20 clients", "", slices.Concat(t.crowd("1 KB", 79, 1.2), t.crowd("1 MB", 1542, 27))...)
	l.note("%s The model has no jitter, so the article's p99 column is left out.", fullLatencyNote)
}

// crowd gives the rows of many clients that read one key.
func (t twins) crowd(key string, articleTotal, articleMedian float64) []Row {
	offTotal, offMedian := t.off.crowd(key)
	return t.full.lab.retry(func() []Row {
		total, middle := t.full.crowd(key)
		return []Row{
			latencyTolerance.near(key+", in all", millis(articleTotal), total).beside(offTotal),
			latencyTolerance.near(key+", median read", millis(articleMedian), middle).beside(offMedian),
		}
	})
}

func (db *database) crowd(key string) (total, middle time.Duration) {
	const clients, reads = 20, 1000
	times := make([]time.Duration, reads)
	var jobs []func()
	var taken atomic.Int64
	for range clients {
		c := db.lab.connect(db.Server, "reader")
		c.do("GET", key) // to grow its buffer
		jobs = append(jobs, func() {
			for n := taken.Add(1); n <= reads; n = taken.Add(1) {
				times[n-1] = c.do("GET", key).took
			}
		})
	}
	began := time.Now()
	db.lab.together(jobs...)
	return time.Since(began), median(times)
}

func playCollectionTimes(l *lab) {
	t := l.startTwins()
	hmget := []string{"HMGET", bigKey}
	for i := range 10 {
		hmget = append(hmget, field(i))
	}
	var whole, few, page []Row
	for _, size := range []struct {
		fields                int
		hgetall, hmget, hscan float64 // hgetall is 0 where it failed
	}{
		{1_000, 2.8, 1.2, 1.6}, {10_000, 13, 1.2, 2.8}, {100_000, 109, 1.1, 18},
		{200_000, 217, 1.2, 40}, {205_000, 0, 1.1, 42}, {bigFields, 0, 1.2, 276},
	} {
		name := comma(size.fields) + " fields"
		l.step("reading a hash of %s", name)
		t.each(func(db *database) { db.fillHash(bigKey, size.fields) })
		if size.hgetall > 0 {
			whole = append(whole, t.read(name, size.hgetall, "HGETALL", bigKey))
		} else {
			whole = append(whole, same(name, refused, verdict(t.full.try("HGETALL", bigKey), tooBig)))
		}
		few = append(few, t.read(name, size.hmget, hmget...))
		page = append(page, t.read(name, size.hscan, "HSCAN", bigKey, "0", "COUNT", "100"))
	}
	l.table("HGETALL", "", whole...)
	l.table("HMGET of 10 fields", "", few...)
	l.table("One HSCAN page of 100", "", page...)
	l.table("LRANGE", "", t.listReads()...)
	l.note(fullLatencyNote)
}

func (t twins) listReads() (rows []Row) {
	t.full.lab.step("reading lists")
	for _, size := range []struct {
		items   int
		article float64 // 0 where it failed
	}{{10_000, 8.5}, {100_000, 66}, {300_000, 0}} {
		t.each(func(db *database) { db.fillList("events", size.items) })
		name := comma(size.items) + " items"
		if size.article > 0 {
			rows = append(rows, t.read("All of "+name, size.article, "LRANGE", "events", "0", "-1"))
		}
		last := []string{"LRANGE", "events", "-100", "-1"}
		row := t.full.lab.retryRow(func() Row { return under("The last 100 of "+name, 0, t.full.typical(last), millis(3)) })
		row.Article = outcome("under 3 ms")
		rows = append(rows, row.beside(t.off.typical(last)))
	}
	return rows
}

func playPipelines(l *lab) {
	const few, many = 100, 100_000
	l.step("pipelining GETs")
	t := l.startTwins()
	t.each(func(db *database) { db.do("SET", "greeting", "hello") })
	get := appendCommand(nil, "GET", "greeting")
	pipeline := func(db *database, n int) time.Duration { return db.pipeline(bytes.Repeat(get, n), n) }
	short := func(db *database) time.Duration { return typical(func() time.Duration { return pipeline(db, few) }) }
	oneByOne := func(db *database) (total time.Duration) {
		for range few {
			total += pipeline(db, 1)
		}
		return total
	}
	l.table("100 GETs", "",
		atLeast("One by one", oneByOne(t.full), few*upstash.RoundTrip).beside(oneByOne(t.off)),
		l.retryRow(func() Row { return under("In one pipeline", 0, short(t.full), 3*upstash.RoundTrip) }).beside(short(t.off)))

	unmodelled := pipeline(t.off, many)
	l.step("100,000 GETs at 10,000 a second")
	l.yield()
	l.table("10,000 commands a second", "This figure is from Upstash's https://github.com/upstash/skills.", l.retryRow(func() Row {
		l.sleep(time.Second) // for the allowance to refill
		return latencyTolerance.near("100,000 GETs in one pipeline", millis(9400), pipeline(t.full, many))
	}).beside(unmodelled))
	l.note("With --latency full.")
}
