package stream

// Policy says what deleting an entry means for the groups that refer to it.
type Policy uint8

// The policies.
const (
	KeepRefs   Policy = iota // the entry stays pending wherever it was
	DeleteRefs               // the entry leaves every pending list
	OnlyAcked                // the entry stays unless every group has read and acknowledged it
)

// Outcome is what became of an entry that was to be deleted.
type Outcome uint8

// The outcomes.
const (
	Missing Outcome = iota
	Deleted
	Referenced // kept under [OnlyAcked]
)

// Delete removes an entry. The policy applies to its ID even if it is already gone.
func (s *Stream) Delete(id ID, policy Policy) Outcome {
	if policy == OnlyAcked && s.referenced(id) {
		return Referenced
	}
	f := s.Finder()
	if b := f.blockAround(id); b != nil && b.count > 1 {
		s.entries.hold(b, &f) // even for a missing entry, since the next ID is likely to be near
	}
	if policy == DeleteRefs {
		for g := range s.Groups() {
			g.Ack(id)
		}
	}
	if !f.Has(id) {
		return Missing
	}
	maxDeleted := s.maxDeleted
	if maxDeleted.Less(id) {
		maxDeleted = id
	}
	s.deleteEntry(id, maxDeleted, &f)
	return Deleted
}

// referenced reports whether some group has yet to read or acknowledge an entry.
func (s *Stream) referenced(id ID) bool {
	for g := range s.Groups() {
		if g.lastID.Less(id) || g.Pending.Get(id) != nil {
			return true
		}
	}
	return false
}

func (s *Stream) deleteEntry(id, maxDeleted ID, f *Finder) {
	s.entries.remove(Span{id, id}, f)
	s.maxDeleted = maxDeleted
	if w := s.Step(stepEntryDeleted); w != nil {
		id.encode(w)
		maxDeleted.encode(w)
	}
}

// Trim removes up to most entries, oldest first, among those up to and including
// last. It returns how many it removed.
func (s *Stream) Trim(last ID, most int64, policy Policy) int64 {
	f := s.Finder()
	if policy == OnlyAcked {
		return s.trimAcked(last, most, &f)
	}
	span, count := f.oldest(Span{Last: last}, most)
	if count == 0 {
		return 0
	}
	if policy == DeleteRefs {
		s.ackEntries(span, &f)
	}
	s.removeEntries(span, &f)
	return count
}

// ackEntries ends the deliveries of the entries in span. Those of entries deleted earlier stay.
func (s *Stream) ackEntries(span Span, f *Finder) {
	for id, ok := s.firstPending(span); ok; id, ok = s.firstPending(span.after(id)) {
		if f.Has(id) {
			for g := range s.Groups() {
				g.Ack(id)
			}
		}
	}
}

// trimAcked removes the stretches between pending entries, as far as every group has read.
func (s *Stream) trimAcked(last ID, most int64, f *Finder) (removed int64) {
	for g := range s.Groups() {
		if g.lastID.Less(last) {
			last = g.lastID
		}
	}
	e := &s.entries
	rest := Span{Last: last}
	for k := 0; k < e.blocks() && removed < most; k = e.find(rest.First) {
		if first := e.block(k).First; rest.First.Less(first) {
			rest.First = first // spares a walk over the deliveries of entries that are gone
		}
		stretch := rest
		kept, found := s.firstPending(rest)
		if found {
			stretch.Last, _ = kept.Prev()
		}
		if b := e.block(0); found && kept == b.First && b.count > 1 {
			e.hold(b, f) // every trim will look at it
		}
		if span, count := f.oldest(stretch, most-removed); count > 0 {
			s.removeEntries(span, f)
			removed += count
		}
		if !found || kept == last {
			break
		}
		rest = rest.after(kept)
	}
	return removed
}

// firstPending returns the least ID in span that is pending in any group.
func (s *Stream) firstPending(span Span) (first ID, found bool) {
	for g := range s.Groups() {
		if id, d := g.Pending.First(span); d != nil {
			span.Last = id
			found = true
		}
	}
	return span.Last, found
}

func (s *Stream) removeEntries(span Span, f *Finder) {
	s.entries.remove(span, f)
	if w := s.Step(stepEntriesRemoved); w != nil {
		span.encode(w)
	}
}
