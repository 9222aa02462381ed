package db

import "context"

// Rest stops the work in the background, and closes the disk until it is next needed.
// A database that no one is using then has no goroutine, and needs no Close to be
// collected. It still answers, and a move of the clock still expires keys.
//
// Calls of Start, Rest and Wake do not overlap.
func (db *DB) Rest() error {
	return db.Do(func() error {
		db.reaper.stop()
		return db.Tier.Rest()
	})
}

// Wake undoes Rest.
func (db *DB) Wake() error {
	return db.Do(func() error {
		db.startReaper()
		db.Tier.Wake()
		return nil
	})
}

func (db *DB) startReaper() {
	ctx, stop := context.WithCancel(db.ctx)
	db.reaper.stop = stop
	db.running.Go(func() { db.reap(ctx) })
}
