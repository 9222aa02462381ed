package replay

import (
	"time"

	"github.com/fakestash/fakestash/server"
)

// Lesson is a scenario of a few seconds, which plays one workload two ways.
type Lesson struct {
	Scenario
	Summary string // one sentence, for choosing it
}

// Lessons returns the console's lessons, in the order in which to take them.
func Lessons() []Lesson {
	lesson := func(name, title, summary string, run func(*lab)) Lesson {
		return Lesson{Scenario{Name: name, Title: title, run: run, turn: latest}, summary}
	}
	return []Lesson{
		lesson("lesson-locks", "One big key, two kinds of lock",
			"A hash comes back from disk. Who has to wait for it?", teachLocks),
		lesson("lesson-script", "A script that stops everyone",
			"It reads a key on disk that is not in its KEYS.", teachScript),
		lesson("lesson-tags", "Keys that share a hash tag",
			"One {tag} is one lock, however many keys carry it.", teachTags),
		lesson("lesson-split", "The fix: split the hash",
			"The same data in 1,024 hashes has no stall to share.", teachSplit),
	}
}

func lessonScenarios() (scenarios []Scenario) {
	for _, lesson := range Lessons() {
		scenarios = append(scenarios, lesson.Scenario)
	}
	return scenarios
}

// Clients that have nothing to do with the big hash.
var (
	catalog = actor{name: "catalog", command: always("GET", "product:1")}
	counter = actor{name: "counter", command: always("INCR", "visits")}
)

func teachLocks(l *lab) {
	cast := []actor{
		{"login", firstCue, always("HLEN", bigKey)},
		{"profile", secondCue, always("HGET", bigKey, field(0))},
		{"logout", thirdCue, always("HDEL", bigKey, field(1))},
		catalog, counter,
	}
	l.compare(
		scene{"A lock for each key, as on Upstash", l.withColdHash(bigKey), cast, []string{"login", "profile", "logout"}},
		scene{
			"One lock for everything", l.withColdHash(bigKey, server.WithLocking(server.LockingGlobal)),
			cast, []string{"login", "profile", "logout", "catalog", "counter"},
		})
	l.note("The big hash, %s, is on disk, so even HLEN must first bring all of it back. Whoever else reads or writes it "+
		"waits for that same reload, and they all finish together.", bigKey)
	l.note("With a lock for each key, that is the whole damage: catalog and counter use other keys, and carry on. " +
		"With one lock for everything, as in a single-threaded server, they stop too.")
	l.noteModel()
}

func teachScript(l *lab) {
	profile := actor{"profile", secondCue, always("HGET", bigKey, field(0))}
	hidden := actor{"script", firstCue, always("EVAL", "return redis.call('HLEN', '"+bigKey+"')", "0")}
	declared := actor{"script", firstCue, always("EVAL", "return redis.call('HLEN', KEYS[1])", "1", bigKey)}
	l.compare(
		scene{
			"The key is named only inside the script", l.withColdHash(bigKey),
			[]actor{hidden, profile, catalog, counter}, []string{"script", "profile", "catalog", "counter"},
		},
		scene{
			"The key is passed in KEYS", l.withColdHash(bigKey),
			[]actor{declared, profile, catalog, counter}, []string{"script", "profile"},
		})
	l.note("A script takes the global lock. If it meets a key on disk halfway through, it cannot let go, " +
		"so the whole database waits for the reload.")
	l.note("Keys passed in KEYS are reloaded before the script takes its lock, so only their own users wait. " +
		"Pass every key, and start the script with #!lua flags=allow-key-locking so that it locks only those.")
	l.noteModel()
}

func teachTags(l *lab) {
	const flagged = "#!lua flags=allow-key-locking\n"
	cast := func(script ...string) []actor {
		return []actor{
			{"checkout", firstCue, always(script...)},
			{name: "ada-page", command: always("GET", "{ada}:name")},
			{name: "tracker", command: always("INCR", "{ada}:visits")},
			{name: "bob-page", command: always("GET", "{bob}:name")},
		}
	}
	l.compare(
		scene{
			"Only the cart is passed in KEYS", l.withColdHash("{ada}:orders"),
			cast("EVAL", flagged+"return redis.call('HLEN', '{ada}:orders')", "1", "{ada}:cart"),
			[]string{"checkout", "ada-page", "tracker"},
		},
		scene{
			"The orders are passed in KEYS too", l.withColdHash("{ada}:orders"),
			cast("EVAL", flagged+"return redis.call('HLEN', KEYS[2])", "2", "{ada}:cart", "{ada}:orders"),
			[]string{"checkout"},
		})
	l.note("If a key has text in braces, that tag is what gets locked. The checkout script declares only {ada}:cart, " +
		"which lets it use any key tagged {ada}. It finds {ada}:orders on disk and reloads it with the lock held, " +
		"so every {ada} key waits, however small. {bob} does not.")
	l.note("Declaring the key is enough, and the tag can stay. A key in KEYS is reloaded before any lock " +
		"is taken, so the other {ada} keys stay free.")
	l.noteModel()
}

func teachSplit(l *lab) {
	split := l.start(onFree)
	for _, sample := range split.fillShards(bigKey, lessonFields) {
		split.evict(shardKey(bigKey, sample))
	}
	cast := func(keyOf func(field string) string) (actors []actor) {
		for i, name := range webClients {
			actors = append(actors, actor{name, firstCue + cueGap*time.Duration(i)/2, func(turn int) []string {
				id := field((turn*len(webClients) + i) * 7919 % lessonFields) // a prime, to scatter them
				return []string{"HGET", keyOf(id), id}
			}})
		}
		return actors
	}
	l.compare(
		scene{"All sessions in one hash", l.withColdHash(bigKey), cast(func(string) string { return bigKey }), webClients},
		scene{"The same sessions in 1,024 hashes", split, cast(func(id string) string { return shardKey(bigKey, id) }), nil})
	l.note("Key locks are no help when everyone needs the same key: if one hash holds all sessions, all sessions wait for it.")
	l.note("Choose one of 1,024 hashes by a hash of the session's id, and a read still takes one command. " +
		"Here every one of them starts on disk too, but a whole reload is now about 250 fields: one thin mark.")
	l.noteModel()
}

var webClients = []string{"web-1", "web-2", "web-3", "web-4"}
