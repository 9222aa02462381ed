package db

import "github.com/fakestash/fakestash/store"

// FullRead measures the reply to a read of a key's whole value. It shares the key's
// lock for a moment, and reports false if it would have to wait for that. It reloads
// nothing, and does not count as a use.
func (db *DB) FullRead(name string) (size int64, measured bool) {
	_ = db.Do(func() error { // a closed database measures nothing
		tx := db.NewTx("(inspect)")
		tx.ReadClock()
		if !db.Keys.TryGlobal(&tx.owner, store.ItsKeys) {
			return nil
		}
		defer tx.End()
		if h := tx.Try(name, store.Peek); h != nil && h.Exists() {
			db.Keys.MeasureFraming(&tx.owner, h)
			size, measured = h.FullRead(), true
		}
		return nil
	})
	return size, measured
}
