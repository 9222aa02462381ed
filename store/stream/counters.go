package stream

// SetCounters sets LastID, MaxDeleted and Added, unless they do not fit the entries.
// It records no step, so it is for a stream that no key holds yet.
func (s *Stream) SetCounters(lastID, maxDeleted ID, added int64) bool {
	if lastID.Less(s.Bounds().Last) || lastID.Less(maxDeleted) || added < int64(s.Len()) || added > maxCounter {
		return false
	}
	s.lastID, s.maxDeleted, s.added = lastID, maxDeleted, added
	return true
}

// ValidRead reports whether a group that comes from outside may have this as its [Group.Read].
func ValidRead(read int64) bool { return Unknown <= read && read <= maxCounter }
