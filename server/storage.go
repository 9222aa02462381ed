package server

import (
	"errors"
	"fmt"

	"github.com/fakestash/fakestash/server/internal/db"
	"github.com/fakestash/fakestash/server/internal/durable"
	"github.com/fakestash/fakestash/server/internal/format1"
	"github.com/fakestash/fakestash/server/internal/session"
	"github.com/fakestash/fakestash/tiering/fault"
)

// openStorage starts the database, with what the data directory holds if there is one.
func (s *Server) openStorage() error {
	cfg := &s.config
	storage := db.Config{Clock: cfg.clock, OneLock: cfg.oneLock}
	if cfg.dataDir == "" {
		s.service = session.NewService(cfg.Config, cfg.plan, storage)
		s.db = s.service.DB
		if err := s.importFile(nil); err != nil {
			return errors.Join(err, s.closeStorage())
		}
		s.db.Start(nil)
		return nil
	}
	dir, err := durable.Open(cfg.dataDir)
	if err != nil {
		return err
	}
	storage.Spill, storage.ReadSaved = dir.Spill, dir.Read
	s.service = session.NewService(cfg.Config, cfg.plan, storage)
	s.db, s.dir = s.service.DB, dir
	if err := s.recover(); err != nil {
		return errors.Join(err, s.db.Close(), dir.Close(), s.fixture.Close())
	}
	return nil
}

func (s *Server) recover() error {
	load := s.loadDirectory
	if s.dir.Found < durable.Format {
		load = s.migrateDirectory
	}
	settings, err := load()
	if err == nil {
		// After every opening, since a kill may have come between a migration and this.
		err = format1.Remove(s.dir.Path)
	}
	if err != nil {
		return s.dir.Explain(err)
	}
	clock := s.db.ResumeClock(settings[db.ClockSetting])
	if err := s.importFile(settings); err != nil {
		return err
	}
	s.dir.Start()
	s.db.Resumed(clock)
	return s.service.Search.Restore(settings)
}

func (s *Server) loadDirectory() (durable.Settings, error) {
	settings, err := s.dir.Recover(s.db)
	if err != nil {
		return nil, err
	}
	if err := s.service.Restore(settings); err != nil {
		return nil, fmt.Errorf("its users and functions cannot be restored: %w", err)
	}
	return settings, nil
}

func (s *Server) migrateDirectory() (durable.Settings, error) {
	var clock db.SavedClock
	err := fault.Contain(func() (err error) {
		clock, err = format1.Load(s.dir.Path, s.db, &s.service.Shared, s.config.plan.PendingEntries)
		return err
	})
	if err != nil {
		return nil, durable.Damaged(err)
	}
	settings := s.service.Settings()
	settings[db.ClockSetting] = clock.Strings()
	return settings, s.dir.Upgrade(s.db, settings)
}

// closeStorage waits until no one is left in the database, and closes it.
func (s *Server) closeStorage() error {
	if s.dir == nil {
		return errors.Join(s.db.Close(), s.fixture.Close())
	}
	s.db.Wait()
	s.dir.Finish()
	return errors.Join(s.db.Close(), s.dir.Close(), s.fixture.Close())
}
