package stream

import "iter"

// Unknown stands for a count that cannot be told, or a time that has not come.
const Unknown = -1

// Group is a set of consumers that share the entries of a stream.
type Group struct {
	Name    string // never changes
	Pending PendingList

	lastID    ID
	read      int64
	stream    *Stream
	consumers roster
}

// Group returns the group with the given name, or nil.
func (s *Stream) Group(name string) *Group {
	g, _ := s.groups.get(name).(*Group)
	return g
}

// GroupCount returns the number of groups.
func (s *Stream) GroupCount() int { return s.groups.len() }

// Groups yields the groups in order of name.
func (s *Stream) Groups() iter.Seq[*Group] {
	return func(yield func(*Group) bool) {
		s.groups.each(func(g any) bool { return yield(g.(*Group)) })
	}
}

// AddGroup adds a group that is to read the entries after lastID. No group may have its name already.
func (s *Stream) AddGroup(name string, lastID ID) *Group { return s.addGroup(name, lastID, Unknown) }

func (s *Stream) addGroup(name string, lastID ID, read int64) *Group {
	g := &Group{Name: name, lastID: lastID, read: read, stream: s}
	s.groups.add(name, g)
	s.tally(1, len(name), groupMemory)
	if w := s.Step(stepGroupAdded); w != nil {
		w.String(name)
		g.encodeProgress(w)
	}
	return g
}

// DeleteGroup removes a group of s with its consumers and pending entries.
func (s *Stream) DeleteGroup(g *Group) {
	g.step(stepGroupRemoved)
	for c := range g.Consumers() {
		c.deduct()
	}
	s.groups.delete(g.Name)
	s.tally(-1, len(g.Name), groupMemory+g.Pending.memory())
}

func (g *Group) cloneInto(s *Stream) {
	clone := s.addGroup(g.Name, g.lastID, g.read)
	for c := range g.Consumers() {
		owner := clone.addConsumer(c.Name, c.seenAt, c.activeAt)
		for id, d := range c.Pending.Range(Everything) {
			owner.Assign(id, d.at, d.count)
		}
	}
}

// LastID returns the ID of the last entry delivered.
func (g *Group) LastID() ID { return g.lastID }

// Read returns the number of entries ever added up to LastID, or Unknown.
func (g *Group) Read() int64 { return g.read }

// MoveTo sets LastID and Read.
func (g *Group) MoveTo(lastID ID, read int64) {
	g.lastID, g.read = lastID, read
	if w := g.step(stepGroupSet); w != nil {
		g.encodeProgress(w)
	}
}

// Advance moves the group on to id, which is the first entry after LastID.
func (g *Group) Advance(id ID) {
	if g.counting() {
		g.MoveTo(id, g.read+1)
	} else {
		g.MoveTo(id, g.stream.position(id))
	}
}

// Lag returns the number of entries that the group has yet to read, if it is known.
// Like Redis, it works from counters alone, so a deletion ahead of the group hides it.
func (g *Group) Lag() (lag int64, known bool) {
	s := g.stream
	first := s.Bounds().First
	switch {
	case s.Len() == 0:
		return 0, true
	case g.lastID.Less(first) && s.maxDeleted.Less(first):
		return int64(s.Len()), true
	case g.counting():
		return s.added - g.read, true
	}
	read := s.position(g.lastID)
	return s.added - read, read != Unknown
}

// counting reports whether Read is known, and no entry after LastID has gone unread.
func (g *Group) counting() bool {
	s := g.stream
	return g.read != Unknown && !g.lastID.Less(s.Bounds().First) && s.maxDeleted.Less(g.lastID)
}

// position returns the number of entries ever added up to id, if the counters
// tell it, and otherwise Unknown. The stream is not empty.
func (s *Stream) position(id ID) int64 {
	first := s.Bounds().First
	switch {
	case id == s.lastID:
		return s.added
	case id == first && s.maxDeleted.Less(first):
		return s.added - int64(s.Len()) + 1
	}
	return Unknown
}
