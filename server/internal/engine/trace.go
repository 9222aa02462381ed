package engine

type tracer struct{}

type trail struct{}

// traceRun marks the start of a client's command, or of a blocked one's next attempt.
func (s *Session) traceRun(f *frame) {}

// traceLockWait marks that the session has queued for a tag, or with nil for the global lock.
func (s *Session) traceLockWait(tag []byte) {}

// traceLoad marks that the session waits for a reload.
func (s *Session) traceLoad(key string) {}

// traceResume marks that the session has its locks, or that its reload has ended.
func (s *Session) traceResume() {}

// traceBlocked marks that the command waits for data.
func (s *Session) traceBlocked(f *frame) {}

// traceDone marks the end of a client's command, which traceRun has not seen if it was refused or queued.
func (s *Session) traceDone(f *frame) {}
