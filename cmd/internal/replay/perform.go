package replay

import (
	"cmp"
	"slices"
	"time"

	"github.com/fakestash/fakestash/server"
)

// actor is a client that sends one command after another, from its cue to the end of the recording.
type actor struct {
	name    string
	cue     time.Duration
	command func(turn int) []string
}

func always(args ...string) func(int) []string { return func(int) []string { return args } }

// pace is how long actors play, and how long each rests between commands.
type pace struct{ length, pause time.Duration }

// perform records a cast at work. Lanes, and each actor's slowest command, are in the cast's order.
func (db *database) perform(cast []actor, p pace) (timeline server.Timeline, slowest []time.Duration) {
	l := db.lab
	slowest = make([]time.Duration, len(cast))
	var began time.Time
	var jobs []func()
	for i, a := range cast {
		c := l.connect(db.Server, a.name)
		jobs = append(jobs, func() {
			l.sleep(a.cue)
			for turn := 0; time.Since(began) < p.length; turn++ {
				slowest[i] = max(slowest[i], c.do(a.command(turn)...).took)
				l.sleep(p.pause)
			}
		})
	}
	recording := db.Record()
	defer recording.Stop()
	began = time.Now()
	l.together(jobs...)

	timeline = recording.Timeline()
	slices.SortFunc(timeline.Lanes, func(a, b server.Lane) int { return cmp.Compare(a.Client, b.Client) })
	return timeline, slowest
}
