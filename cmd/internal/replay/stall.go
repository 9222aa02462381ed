package replay

import (
	"time"

	"github.com/fakestash/fakestash/server"
)

const (
	margin  = 400 * time.Millisecond // how long clients run before and after the stall, so that a timeline shows it whole
	joinGap = 20 * time.Millisecond  // from one user of the big hash to the next
)

// The article's other clients ran 1,316 commands each during the stall.
var stallPace = pace{length: margin + freeStall + margin, pause: 7 * time.Millisecond}

// stall is the slowest command of each client around one reload of the big hash.
type stall struct {
	first, reader, writer           time.Duration // of the big hash
	small, otherReader, otherWriter time.Duration
	timeline                        Timeline
}

// watchStall has six clients work while one of them touches the big hash, which
// has so many fields, and which the caller has seen to be on disk.
func (db *database) watchStall(fields int, title string) stall {
	db.fillHash("settings", 10)
	db.do("SET", "greeting", "hello")
	timeline, took := db.perform([]actor{
		{"touches-big-hash", margin, always("HLEN", bigKey)},
		{"reads-big-hash", margin + joinGap, always("HGET", bigKey, field(0))},
		{"writes-big-hash", margin + 2*joinGap, always("HSET", bigKey, field(1), fieldValue)},
		{name: "reads-small-hash", command: always("HGETALL", "settings")},
		{name: "reads-other-key", command: always("GET", "greeting")},
		{name: "writes-other-key", command: always("INCR", "visits")},
	}, stallPace)
	db.hlen(fields)
	return stall{took[0], took[1], took[2], took[3], took[4], took[5], Timeline{Title: title, Timeline: timeline}}
}

// The experiments of both locking modes.
const (
	touchesBig  = "Touched the big hash first"
	readsBig    = "Read the big hash"
	writesBig   = "Wrote to the big hash"
	readsSmall  = "Read a small hash, slowest"
	readsOther  = "Read another key, slowest"
	writesOther = "Wrote another key, slowest"
)

func (s stall) underKeyLocks() []Row {
	return []Row{
		stallTolerance.near(touchesBig, freeStall, s.first),
		stallTolerance.near(readsBig, freeStall, s.reader),
		stallTolerance.near(writesBig, freeStall, s.writer),
		under(readsSmall, millis(1.6), s.small, noStall),
		under(readsOther, millis(2.3), s.otherReader, noStall),
		under(writesOther, millis(11), s.otherWriter, noStall),
	}
}

func (s stall) underGlobalLock() []Row {
	const most = freeStall * 9 / 10
	return []Row{
		atLeast(touchesBig, s.first, most),
		atLeast(readsBig, s.reader, most),
		atLeast(writesBig, s.writer, most),
		atLeast(readsSmall, s.small, most),
		atLeast(readsOther, s.otherReader, most),
		atLeast(writesOther, s.otherWriter, most),
	}
}

func playStall(l *lab) {
	l.step("filling two hashes of 1,000,000 fields")
	const keyTitle, globalTitle = "A lock for each key, as on Upstash", "One lock for all: --locking global"
	keyed, global := l.start(onFree), l.start(onFree, server.WithLocking(server.LockingGlobal))
	for _, db := range []*database{keyed, global} {
		db.fillHash(bigKey, bigFields)
		db.evict(bigKey) // now, so that writing it out does not disturb the other
	}
	l.step("six clients, through a stall of 9.4 s")
	var keyedRows, globalRows []Row
	timelines := make([]Timeline, 2)
	watch := func(db *database, title string, timeline *Timeline, judge func(stall) []Row) []Row {
		return l.retry(func() []Row {
			db.evict(bigKey)
			s := db.watchStall(bigFields, title)
			*timeline = s.timeline
			return judge(s)
		})
	}
	l.together(func() {
		globalRows = watch(global, globalTitle, &timelines[1], stall.underGlobalLock)
	}, func() {
		l.sleep(time.Second) // so that the two real reloads do not take a core each
		keyedRows = watch(keyed, keyTitle, &timelines[0], stall.underKeyLocks)
	})
	l.table(keyTitle, "Other keys must take under 1% of the stall.", keyedRows...)
	l.table(globalTitle, "The article has no such run: it shows what the key locks are for.", globalRows...)
	l.result.Timelines = timelines
	l.note("Each hash has 1,000,000 fields, on the free plan, and the replay calls Evict on it.")
}
