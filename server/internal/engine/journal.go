package engine

import "github.com/fakestash/fakestash/tiering"

type journal struct{}

type entries struct{}

func (e *Engine) openStorage(cfg tiering.Config) error {
	e.Tier = tiering.New(e.ctx, cfg)
	return nil
}

func (e *Engine) closeStorage() error { return e.Tier.Close() }

// journalReady refuses a command that may write if its record could not be saved. The locks are held.
func (s *Session) journalReady(f *frame) error { return nil }

// journalCommand notes a command, at any depth, that has changed something.
func (s *Session) journalCommand(f *frame) {}

// journalDiscard notes that the engine deleted a key that had expired or was evicted.
func (s *Session) journalDiscard(key []byte) {}

// journalExpiredFields notes that the engine removed a key's expired fields.
func (s *Session) journalExpiredFields(key []byte) {}

// journalCommit appends what was noted as one record, before the locks are released.
func (s *Session) journalCommit() error { return nil }

// journalClock saves that the clock has moved. No lock is held.
func (s *Session) journalClock() error { return nil }
