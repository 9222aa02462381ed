package session

// At fixes the time of the commands that follow, in Unix milliseconds. A database
// that has not started has no time of its own.
func (s *Session) At(now int64) { s.tx.At(now) }
