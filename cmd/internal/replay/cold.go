package replay

import (
	"fmt"
	"slices"
	"time"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

// The article's slowest HLEN, in milliseconds, by the size of the hash.
var coldReads = []struct {
	fields     int
	payg, free float64
}{
	{1_000, 2.8, 1.4},
	{10_000, 4.2, 2.4},
	{100_000, 30, 117},
	{250_000, 108, 2553},
	{500_000, 253, 5053},
	{bigFields, 566, 9449},
}

// The article's stalls of a million fields.
const (
	paygStall = 566 * time.Millisecond
	freeStall = 9449 * time.Millisecond
	// noStall is the most that a command may take and be said not to have stalled.
	noStall = freeStall / 100
	// leftAlone is how long the article paused between its reads on the free database.
	leftAlone = 2 * time.Second
)

var (
	onFree   = server.WithPlan(limits.Free())
	modelOff = server.WithLatency(server.LatencyOff)
)

// hlen times HLEN of the big hash, and makes sure that no field was lost.
func (c *client) hlen(fields int) time.Duration {
	r := c.do("HLEN", bigKey)
	if r.int() != fields {
		c.lab.check(fmt.Errorf("HLEN gave %d for a hash of %d fields", r.int(), fields))
	}
	return r.took
}

func (db *database) coldHLEN(fields int) time.Duration {
	db.evict(bigKey)
	return db.hlen(fields)
}

func playCold(l *lab) {
	paygRows, freeRows := make([]Row, len(coldReads)), make([]Row, len(coldReads))
	payg, off := l.start(), l.start(modelOff)
	var longStalls []func()
	for i, size := range coldReads {
		name := comma(size.fields) + " fields"
		l.step("reloading %s", name)
		off.fillHash(bigKey, size.fields)
		unmodelled := typical(func() time.Duration { return off.coldHLEN(size.fields) })
		row := func(db *database, article time.Duration) Row {
			read := func() time.Duration { return db.coldHLEN(size.fields) }
			return l.retryRow(func() Row {
				if article > time.Second {
					return stallTolerance.near(name, article, read())
				}
				return stallTolerance.near(name, article, typical(read))
			}).beside(unmodelled)
		}
		payg.fillHash(bigKey, size.fields)
		paygRows[i] = row(payg, millis(size.payg))

		free := l.start(onFree) // one for each size, so that their stalls can overlap
		free.fillHash(bigKey, size.fields)
		free.evict(bigKey)
		measure := func() {
			freeRows[i] = row(free, millis(size.free))
			l.check(free.Close())
		}
		if millis(size.free) > time.Second {
			longStalls = append(longStalls, measure)
		} else {
			measure()
		}
	}
	l.check(payg.Close())
	l.check(off.Close())
	l.step("waiting out the long stalls on free")
	l.yield()
	l.together(longStalls...)
	l.table("HLEN on Pay as You Go", "", paygRows...)
	l.table("HLEN on free", "", freeRows...)
	l.note("The replay calls Evict before each read. Times are medians, except that a stall of over a second is taken once.")
}

func playRecurring(l *lab) {
	l.step("filling two hashes of 1,000,000 fields")
	payg, free := l.start(), l.start(onFree)
	payg.fillHash(bigKey, bigFields)
	first := l.retryRow(func() Row { return stallTolerance.near("After Evict", paygStall, payg.coldHLEN(bigFields)) })
	free.fillHash(bigKey, bigFields)
	l.step("leaving them alone for 2 s, twice")
	l.yield()

	var paygRows, freeRows []Row
	l.together(func() {
		for _, name := range []string{"Left alone for 2 s", "Left alone again"} {
			paygRows = append(paygRows, l.retryRow(func() Row {
				l.sleep(leftAlone)
				return under(name, millis(1.1), payg.hlen(bigFields), noStall)
			}))
		}
		l.check(payg.Close())
	}, func() {
		inUse := func(name string, article float64) Row {
			took := typical(func() time.Duration { return free.hlen(bigFields) })
			return under(name, millis(article), took, noStall)
		}
		idle := func(name string, article float64) Row {
			return l.retryRow(func() Row {
				l.sleep(leftAlone)
				return stallTolerance.near(name, millis(article), free.hlen(bigFields))
			})
		}
		freeRows = []Row{inUse("In constant use", 1.3), idle("Left alone for 2 s", 9396), idle("Left alone again", 9436)}
	})
	l.table("HLEN of 1,000,000 fields on free", "The hash does not fit in 64 MB, so it leaves memory by itself.", freeRows...)
	l.table("The same on Pay as You Go", "The hash fits in 3 GB and never leaves by itself, so the replay calls Evict once.",
		slices.Insert(paygRows, 0, first)...)
}

func playDelete(l *lab) {
	db := l.start(onFree)
	var rows []Row
	for _, command := range []string{"DEL", "UNLINK"} {
		for _, cold := range []bool{false, true} {
			name := command + ", in memory"
			if cold {
				name = command + ", on disk"
			}
			l.step("%s", name)
			rows = append(rows, l.retryRow(func() Row {
				db.fillHash(bigKey, bigFields)
				if cold {
					db.evict(bigKey)
				}
				took := db.do(command, bigKey).took
				db.hlen(0)
				return under(name, millis(0.9), took, noStall)
			}))
		}
	}
	l.table("1,000,000 fields on free", "Each must take under 1% of the stall. The article's stock Redis took 319 ms for DEL.", rows...)
}

func playSplit(l *lab) {
	l.step("spreading 1,000,000 fields over 1,024 hashes")
	db, off := l.start(onFree), l.start(onFree, modelOff)
	off.fillShards(bigKey, bigFields)
	samples := db.fillShards(bigKey, bigFields)
	l.step("reading each of them from disk")
	unmodelled := off.readColdShards(samples)
	rows := l.retry(func() []Row {
		times := db.readColdShards(samples)
		return []Row{
			stallTolerance.near("Median HGET", millis(1.4), median(times)).beside(median(unmodelled)),
			under("Slowest of "+comma(len(times)), 0, slices.Max(times), noStall).beside(slices.Max(unmodelled)),
		}
	})
	l.table("1,000,000 fields on free", "The worst case: the replay evicts every hash, and then reads a field of each. "+
		"None may take 1% of the one big hash's stall.", rows...)
}

// readColdShards evicts the hashes that hold some fields, and times a read of each field.
func (db *database) readColdShards(fields []string) (times []time.Duration) {
	for _, name := range fields {
		db.evict(shardKey(bigKey, name))
	}
	for _, name := range fields {
		r := db.do("HGET", shardKey(bigKey, name), name)
		if r.value().String() != fieldValue {
			db.lab.check(fmt.Errorf("the field %s was lost", name))
		}
		times = append(times, r.took)
	}
	return times
}
