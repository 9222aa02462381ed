package durable

import "maps"

// Keep saves what has been added to a database since [Directory.Recover], with some more
// settings. The database has not started, so none of that is in the log: the checkpoint
// takes effect in one step, and a kill before then leaves the directory as it was.
func (d *Directory) Keep(settings Settings) error {
	d.mu.Lock()
	maps.Copy(d.settings, settings)
	d.mu.Unlock()
	return d.Checkpoint()
}
