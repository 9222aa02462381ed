package replay

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/fakestash/fakestash/server"
)

const (
	// The article's other clients ran 1,316 commands each during the stall.
	bystanderPause = 7 * time.Millisecond
	// margin is how long they run before and after it, to show in a timeline.
	margin = 400 * time.Millisecond
)

// stall is the slowest command of each client around one reload of the big hash.
type stall struct {
	first, reader, writer           time.Duration // of the big hash
	small, otherReader, otherWriter time.Duration
	timeline                        Timeline
}

// watchStall has six clients work while one of them touches the big hash, which
// has so many fields, and which the caller has seen to be on disk.
func (l *lab) watchStall(db *database, fields int, title string) (s stall) {
	db.fillHash("settings", 10)
	db.do("SET", "greeting", "hello")
	connect := func(name string) *client { return l.connect(db.Server, name) }
	first, reader, writer := connect("touches-big-hash"), connect("reads-big-hash"), connect("writes-big-hash")
	small, otherReader, otherWriter := connect("reads-small-hash"), connect("reads-other-key"), connect("writes-other-key")

	var reloaded, over atomic.Bool
	join := func(c *client, took *time.Duration, args ...string) func() {
		return func() {
			for l.sleep(margin); !reloaded.Load() && !db.reloading(); {
				l.sleep(time.Millisecond)
			}
			*took = c.do(args...).took
		}
	}
	standBy := func(c *client, slowest *time.Duration, args ...string) func() {
		return func() {
			for ; !over.Load(); l.sleep(bystanderPause) {
				*slowest = max(*slowest, c.do(args...).took)
			}
		}
	}
	recording := db.Record()
	defer recording.Stop()
	l.together(
		func() {
			l.sleep(margin)
			s.first = first.hlen(fields)
			reloaded.Store(true)
			l.sleep(margin)
			over.Store(true)
		},
		join(reader, &s.reader, "HGET", bigKey, field(0)),
		join(writer, &s.writer, "HSET", bigKey, field(1), fieldValue),
		standBy(small, &s.small, "HGETALL", "settings"),
		standBy(otherReader, &s.otherReader, "GET", "greeting"),
		standBy(otherWriter, &s.otherWriter, "INCR", "visits"))
	s.timeline = Timeline{title, recording.Timeline()}
	slices.SortFunc(s.timeline.Lanes, func(a, b server.Lane) int { return cmp.Compare(a.Client, b.Client) })
	return s
}

func (db *database) reloading() bool {
	return slices.ContainsFunc(db.Locks(), func(lock server.Lock) bool { return lock.Kind == server.Reload })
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
			s := l.watchStall(db, bigFields, title)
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
