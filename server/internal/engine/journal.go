package engine

// With a data directory, all that a session changes under one hold of its locks
// becomes one record of the journal, appended before they are released. So the
// journal's order is one in which the commands could have run, and a transaction
// or script is whole or absent. Scripts are recorded by the writes that they make.

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/fakestash/fakestash/internal/nudge"
	"github.com/fakestash/fakestash/server/internal/command"
	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/tiering"
	records "github.com/fakestash/fakestash/tiering/journal"
)

// A record is a time and a sequence of steps. The numbers are stored on disk.
const (
	stepCommand       = 1 // its seed, the plan's StreamCount, and its arguments
	stepDiscard       = 2 // a key that expired or was evicted
	stepExpiredFields = 3 // a key whose fields expired
	stepClock         = 4
	stepUsers         = 5 // all of them, since the command would give a password away
)

const (
	stepCost = 48 // the most that a step takes beyond its strings, with the record's time
	wordCost = 8  // likewise for a string, with a step that expires it if it is a key

	// journalSpare is left free by a record's first write. It is for a script's
	// later writes and for expiry, which are better not refused.
	journalSpare = 32 << 10
	keptRecord   = 64 << 10 // the largest buffer that a session keeps
)

// journal is the engine's side of its data directory.
type journal struct {
	dir       *tiering.Directory // nil without one, and until it has been replayed
	replaying atomic.Bool
	due       chan struct{} // wakes the checkpointer
	saving    chan struct{} // a semaphore: one checkpoint at a time

	clockStart int64      // the clock's offset as it was configured
	clockMu    sync.Mutex // orders the records of the clock
}

// entries is the record that a session is putting together.
type entries struct {
	codec.Writer
	reserved int  // bytes of the journal
	promised bool // a reply will say that the record is saved
}

// journalReady refuses a command that may write if its record could not be saved. The locks are held.
func (s *Session) journalReady(f *frame) error {
	dir := s.e.journal.dir
	if dir == nil {
		return nil
	}
	size, spare := records.Overhead+stepCost+int(f.size)+wordCost*len(f.Args), 0
	if f.Spec == execSpec {
		size += int(s.tx.size) + stepCost*len(s.tx.queue)
	}
	for _, key := range f.keys {
		size += len(key.Name) + wordCost
		dir.Preserve(key.Name)
	}
	if s.entries.reserved == 0 {
		spare = journalSpare
	}
	if err := dir.Log.Reserve(size, spare); err != nil {
		return fmt.Errorf("MISCONF fakestash refuses writes until it can save them to its data directory: %w", err)
	}
	s.entries.reserved += size
	return nil
}

// step starts a step of the session's record.
func (s *Session) step(kind uint64) *codec.Writer {
	w := &s.entries.Writer
	if len(w.Buf) == 0 {
		w.Int(s.now())
	}
	w.Uint(kind)
	return w
}

// journalCommand notes a command, at any depth, that has changed something.
func (s *Session) journalCommand(f *frame) {
	if s.e.journal.dir == nil {
		return
	}
	s.entries.promised = true
	if f.Spec.Is(command.Durable) && !f.Spec.Is(command.Writes) {
		writeStrings(s.step(stepUsers), s.e.Users.Export())
		return
	}
	w := s.step(stepCommand)
	w.Uint(f.seed)
	w.Int(f.Plan.StreamCount)
	w.Count(len(f.Args))
	for _, arg := range f.Args {
		w.Bytes(arg)
	}
}

// journalDiscard notes that the engine deleted a key that had expired or was evicted.
func (s *Session) journalDiscard(key []byte) {
	if s.e.journal.dir != nil {
		s.step(stepDiscard).Bytes(key)
	}
}

// journalExpiredFields notes that the engine removed a key's expired fields.
func (s *Session) journalExpiredFields(key []byte) {
	if s.e.journal.dir != nil {
		s.step(stepExpiredFields).Bytes(key)
	}
}

// journalCommit appends what was noted as one record, before the locks are released.
func (s *Session) journalCommit() error {
	j, record := &s.e.journal, &s.entries
	if record.reserved == 0 && len(record.Buf) == 0 {
		return nil
	}
	err := j.dir.Log.Append(record.Buf, record.reserved)
	if !record.promised {
		err = nil // expiry waits in the journal's backlog, and reads go on
	}
	if record.Buf, record.reserved, record.promised = record.Buf[:0], 0, false; cap(record.Buf) > keptRecord {
		record.Buf = nil
	}
	if j.dir.Debt() > 0 {
		nudge.Send(j.due)
	}
	return err
}

// journalClock saves that the clock has moved. No lock is held.
func (s *Session) journalClock() error {
	j := &s.e.journal
	if j.dir == nil {
		return nil
	}
	j.clockMu.Lock()
	defer j.clockMu.Unlock()
	s.readClock()
	s.e.savedClock().write(s.step(stepClock))
	s.entries.promised = true
	if err := s.journalCommit(); err != nil {
		return fmt.Errorf("the clock has moved, but the data directory cannot save that yet: %w", err)
	}
	return nil
}
