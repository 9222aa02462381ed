package tiering

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/gofrs/flock"

	"github.com/fakestash/fakestash/store"
)

const spillPrefix = "fakestash-spill-"

// spill is a disk in a temporary folder, which exists from the first write until
// close. Its owner locks a file in it, so that others can tell when it is abandoned.
type spill struct {
	opening chan struct{} // a semaphore; guards dir and lock
	dir     string
	lock    *flock.Flock
	chunks  atomic.Pointer[chunks]
}

func newSpill() *spill { return &spill{opening: make(chan struct{}, 1)} }

func spillLock(dir string) *flock.Flock { return flock.New(filepath.Join(dir, "owner")) }

func spillData(dir string) string { return filepath.Join(dir, "badger") }

func (s *spill) open() (err error) {
	s.opening <- struct{}{}
	defer func() { <-s.opening }()
	if s.chunks.Load() != nil {
		return nil
	}
	sweepSpills()
	if s.dir, err = os.MkdirTemp("", spillPrefix); err != nil {
		return err
	}
	s.lock = spillLock(s.dir)
	var c *chunks
	if err = s.lock.Lock(); err == nil {
		err = os.Mkdir(spillData(s.dir), 0o700)
	}
	if err == nil {
		c, err = openChunks(spillData(s.dir))
	}
	if err != nil {
		return errors.Join(err, s.lock.Close(), os.RemoveAll(s.dir))
	}
	s.chunks.Store(c)
	return nil
}

// sweepSpills removes the folders of servers that were killed. It tries its best.
func sweepSpills() {
	dirs, _ := filepath.Glob(filepath.Join(os.TempDir(), spillPrefix+"*"))
	for _, dir := range dirs {
		if _, err := os.Stat(spillData(dir)); err != nil {
			continue // its owner has yet to lock it
		}
		lock := spillLock(dir)
		if abandoned, _ := lock.TryLock(); abandoned {
			_ = lock.Close()
			_ = os.RemoveAll(dir)
		}
	}
}

func (s *spill) write(records []record) error {
	if err := s.open(); err != nil {
		return err
	}
	return s.chunks.Load().write(records)
}

func (s *spill) read(id store.DiskID, size int) ([]byte, error) {
	return s.chunks.Load().read(id, size)
}

func (s *spill) remove(ctx context.Context, ids []store.DiskID) error {
	if c := s.chunks.Load(); c != nil {
		return c.remove(ctx, ids)
	}
	return nil
}

func (s *spill) close() error {
	c := s.chunks.Load()
	if c == nil {
		return nil
	}
	return errors.Join(c.close(), s.lock.Close(), os.RemoveAll(s.dir))
}
