package tiering

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

const (
	spillPrefix  = "fakestash-spill-"
	badgerFolder = "badger"
)

// spill is a disk in a temporary folder, which exists from the first write until
// close. Its owner locks a file in it, so that others can tell when it is abandoned.
type spill struct {
	*lazyChunks
	dir  string
	lock *flock.Flock
}

func newSpill() *spill {
	s := new(spill)
	s.lazyChunks = newLazyChunks(s.createFolder)
	return s
}

func spillLock(dir string) *flock.Flock { return flock.New(filepath.Join(dir, "owner")) }

func spillData(dir string) string { return filepath.Join(dir, badgerFolder) }

func (s *spill) createFolder() (c *chunks, err error) {
	sweepSpills()
	s.dir, err = os.MkdirTemp("", spillPrefix)
	if err != nil {
		return nil, err
	}
	s.lock = spillLock(s.dir)
	err = s.lock.Lock()
	if err == nil {
		c, err = createChunks(spillData(s.dir))
	}
	if err != nil {
		return nil, errors.Join(err, s.lock.Close(), os.RemoveAll(s.dir))
	}
	return c, nil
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

func (s *spill) close() error {
	if s.Load() == nil {
		return nil
	}
	return errors.Join(s.lazyChunks.close(), s.lock.Close(), os.RemoveAll(s.dir))
}

// folderSpill is a disk in a folder that its caller owns, and that exists from the first write until close.
type folderSpill struct {
	*lazyChunks
	folder func() (string, error)
}

func newFolderSpill(folder func() (string, error)) folderSpill {
	return folderSpill{folder: folder, lazyChunks: newLazyChunks(func() (*chunks, error) {
		dir, err := folder()
		if err != nil {
			return nil, err
		}
		return createChunks(dir)
	})}
}

func (s folderSpill) close() error {
	err := s.lazyChunks.close()
	if dir, moved := s.folder(); moved == nil {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}
