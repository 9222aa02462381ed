package advice

import (
	"bytes"
	"cmp"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/fakestash/fakestash/store"
)

// The bounds on a tally's memory.
const (
	maxGroups   = 1024
	maxSubjects = 16_384 // from here on, counts of keys and of dropped groups stand still
	textLength  = 300
)

// sighting is one case of a problem.
type sighting struct {
	key     []byte
	keySize int    // of the whole key, if key is only its start
	topic   string // a script's or a limit's name
	command string
	text    string // a script's source, or an error
	kind    store.Kind

	figure, limit int64
	other         int64 // a further number that the form's words need
}

// compare puts the worse case first. Ties go by name, so that the order in
// which clients ran does not matter.
func (s *sighting) compare(o *sighting) int {
	if s.figure != o.figure {
		return cmp.Compare(o.figure, s.figure)
	}
	if c := bytes.Compare(clip(s.key, nameLength), o.key); c != 0 {
		return c
	}
	return strings.Compare(s.command, o.command)
}

type groupID struct{ topic, shape string }

// group is the cases that make one finding.
type group struct {
	id      groupID
	worst   sighting // owns its bytes
	count   int64
	dropped bool
}

// keep makes s the worst case. A key that keeps growing allocates nothing.
func (g *group) keep(s *sighting) {
	w := &g.worst
	w.key, w.keySize = append(w.key[:0], clip(s.key, nameLength)...), max(s.keySize, len(s.key))
	w.command, w.kind, w.figure, w.limit, w.other = s.command, s.kind, s.figure, s.limit, s.other
	if text := clip(s.text, textLength); text != w.text {
		w.text = strings.Clone(text)
	}
}

// tally holds the groups of one form.
type tally struct {
	mu sync.Mutex // guards the rest
	tallyState
}

type tallyState struct {
	groups   map[groupID]*group
	subjects map[uint64]*group // by the hash of a key or script, to spare working out its shape
	dropped  map[uint64]bool   // the hashes of groups for which there was no room
	floor    int64             // no group's figure is lower, once there is no room

	last      *group // of the latest case, as the next is often on the same subject
	lastHash  uint64
	saturated bool // a subject went unrecorded
}

func (t *tally) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tallyState = tallyState{}
}

func (c *Collector) add(f form, s *sighting) {
	var subject uint64
	if s.topic != "" {
		subject = xxh3.HashString(s.topic)
	}
	if descriptions[f].by != byTopic {
		subject += xxh3.Hash(s.key)
	}
	c.tallies[f].add(f, subject, s)
}

func (t *tally) add(f form, subject uint64, s *sighting) {
	t.mu.Lock()
	defer t.mu.Unlock()
	g, fresh := t.last, false
	if g == nil || t.lastHash != subject || g.dropped {
		g, fresh = t.find(f, subject, s)
		t.last, t.lastHash = g, subject
	}
	if g.dropped {
		return
	}
	if g.count == 0 || s.figure > g.worst.figure || s.compare(&g.worst) < 0 {
		g.keep(s)
	}
	if fresh || g.count == 0 || descriptions[f].by != byKey {
		g.count++
	}
}

// leftOut stands for every group for which there was no room.
var leftOut = &group{dropped: true}

// find returns a subject's group, and whether the subject is new to it.
func (t *tally) find(f form, subject uint64, s *sighting) (_ *group, fresh bool) {
	g, known := t.subjects[subject]
	if known && (!g.dropped || s.figure <= t.floor) {
		return g, false
	}
	if t.groups == nil {
		t.groups, t.subjects, t.dropped = map[groupID]*group{}, map[uint64]*group{}, map[uint64]bool{}
	}
	id := groupID{topic: clip(s.topic, nameLength)}
	if descriptions[f].by != byTopic {
		id.shape = shape(s.key)
	}
	if g = t.groups[id]; g == nil {
		g = t.open(id, s.figure)
	}
	if !known && len(t.subjects) >= maxSubjects {
		t.saturated = true
		return g, false
	}
	t.subjects[subject] = g
	return g, true
}

// open starts a group, if need be in place of the mildest.
func (t *tally) open(id groupID, figure int64) *group {
	if len(t.groups) >= maxGroups {
		var mildest *group
		if figure > t.floor {
			for _, g := range t.groups {
				if mildest == nil || byGravity(g, mildest) > 0 {
					mildest = g
				}
			}
			t.floor = mildest.worst.figure
		}
		if figure <= t.floor {
			t.drop(id)
			return leftOut
		}
		t.drop(mildest.id)
		*mildest = *leftOut
	}
	g := &group{id: groupID{strings.Clone(id.topic), id.shape}}
	t.groups[g.id] = g
	delete(t.dropped, id.hash())
	return g
}

func (t *tally) drop(id groupID) {
	delete(t.groups, id)
	if len(t.dropped) < maxSubjects {
		t.dropped[id.hash()] = true
	}
}

func (id groupID) hash() uint64 { return xxh3.HashString(id.topic) + xxh3.HashString(id.shape) }

// byGravity puts the more serious of two groups of one form first.
func byGravity(a, b *group) int {
	return cmp.Or(cmp.Compare(b.worst.figure, a.worst.figure), cmp.Compare(b.count, a.count),
		strings.Compare(a.id.topic, b.id.topic), strings.Compare(a.id.shape, b.id.shape))
}

// snapshot copies the groups, and returns how many more were dropped.
func (t *tally) snapshot() (groups []group, dropped int, saturated bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, g := range t.groups {
		copied := *g
		copied.worst.key = bytes.Clone(g.worst.key)
		groups = append(groups, copied)
	}
	return groups, len(t.dropped), t.saturated
}
