package replay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fakestash/fakestash/server"
)

const (
	lessonFields = 250_000
	lessonStall  = 2553 * time.Millisecond // the article's, for so many fields in 64 MB of memory

	cueGap    = 400 * time.Millisecond
	firstCue  = cueGap
	secondCue = 2 * cueGap
	thirdCue  = 3 * cueGap
)

var lessonPace = pace{length: firstCue + lessonStall + cueGap, pause: 25 * time.Millisecond}

// scene is one timeline of a lesson.
type scene struct {
	title  string
	db     *database
	cast   []actor
	heldUp []string // the actors who must feel the stall, in the cast's order
}

// withColdHash starts a server on which key is a big hash on disk.
func (l *lab) withColdHash(key string, options ...server.Option) *database {
	l.step("filling a hash of %s fields", comma(lessonFields))
	db := l.start(append(options, onFree)...)
	db.fillHash(key, lessonFields)
	db.evict(key)
	return db
}

// compare plays scenes at the same time, and checks who was held up in each.
func (l *lab) compare(scenes ...scene) {
	l.step("recording")
	l.yield()
	timelines, rows := make([]Timeline, len(scenes)), make([]Row, len(scenes))
	var jobs []func()
	for i, s := range scenes {
		jobs = append(jobs, func() {
			l.sleep(time.Duration(i) * cueGap / 2) // so that the real reloads do not take a core each
			timeline, slowest := s.db.perform(s.cast, lessonPace)
			timelines[i] = Timeline{s.title, s.script(), timeline}
			rows[i] = s.judge(slowest)
		})
	}
	l.together(jobs...)
	l.result.Timelines = timelines
	l.table("Clients held up", "", rows...)
}

// script returns the lines of the first actor's command, if that is an EVAL.
func (s scene) script() []string {
	args := s.cast[0].command(0)
	if args[0] != "EVAL" {
		return nil
	}
	return strings.Split(`EVAL "`+args[1]+`" `+strings.Join(args[2:], " "), "\n")
}

// judge goes by what the clients saw, and not by the recording.
func (s scene) judge(slowest []time.Duration) Row {
	var heldUp []string
	for i, a := range s.cast {
		if slowest[i] > lessonStall/3 {
			heldUp = append(heldUp, a.name)
		}
	}
	return Row{
		Experiment: s.title,
		Ours:       outcome(fmt.Sprintf("%d of %d", len(heldUp), len(s.cast))),
		Rule:       "exactly: " + cmp.Or(strings.Join(s.heldUp, ", "), "no one"),
		Reproduced: slices.Equal(heldUp, s.heldUp),
	}
}

func (l *lab) noteModel() {
	l.note("The clients, locks and waits are real. The length of a reload is modelled: Upstash measured %s for a hash of "+
		"%s fields on a database with 64 MB of memory.", timing(lessonStall).Text, comma(lessonFields))
}
