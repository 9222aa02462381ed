package tiering

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/tiering/fault"
	"github.com/fakestash/fakestash/tiering/journal"
)

// docs/data-directory.md describes these files.
const (
	formatFile     = "fakestash.format"
	lockFile       = "fakestash.lock"
	checkpointFile = "checkpoint"
	badgerFolder   = "badger"

	formatVersion = 1
	formatLine    = "fakestash data directory, format %d\n"

	// journalHeadroom stays free while Badger, which needs far more, is not in use.
	journalHeadroom = 1 << 20
)

// Directory is a data directory: a checkpoint of all keys, the journal of what
// has changed since, and a [Tier] whose Badger holds the larger values.
type Directory struct {
	*Tier
	Log *journal.Log
	// Settings is what the checkpoint found on opening holds beside the keys.
	Settings string

	path   string
	lock   *flock.Flock
	locked fs.FileInfo // the lock's file
	values *lazyChunks
	first  uint64 // the segment that follows the checkpoint found on opening

	snapshot atomic.Pointer[Snapshot] // the one being taken
	// As of the latest checkpoint: the journal's total, the weight of the data, and
	// the memory of the values that are in its file because they were busy.
	savedTotal, savedWeight, savedBusy atomic.Int64
}

// OpenDirectory opens or makes a data directory, and fills cfg.Keys from its
// checkpoint. The caller then replays the journal. Every check comes before the
// first write, so a directory that is refused stays as it was. Work ends with
// ctx, after which the caller must Close the Directory.
func OpenDirectory(ctx context.Context, cfg Config, path string) (*Directory, error) {
	path, err := absolute(path)
	if err != nil {
		return nil, err
	}
	d := &Directory{path: path, lock: flock.New(filepath.Join(path, lockFile))}
	d.values = newLazyChunks(d.createValues)
	if err = d.claim(); err == nil {
		err = fault.Contain(func() error { return d.open(ctx, cfg) })
	}
	if err != nil {
		return nil, errors.Join(d.explain(err), fault.Contain(d.values.close), d.lock.Close())
	}
	return d, nil
}

func (d *Directory) file(name string) string { return filepath.Join(d.path, name) }

func (d *Directory) explain(err error) error {
	return fmt.Errorf("cannot open the data directory %q: %w", d.path, err)
}

// damaged blames the directory, unless the system would not let us look at it.
func damaged(cause error) error {
	if errors.As(cause, new(syscall.Errno)) && !errors.Is(cause, fs.ErrNotExist) {
		return cause
	}
	return fmt.Errorf("it is damaged (%w): restore it from a copy, or remove it to start empty", cause)
}

func (d *Directory) open(ctx context.Context, cfg Config) error {
	ids, err := d.restore(cfg.Keys)
	if err != nil {
		return damaged(fmt.Errorf("%s: %w", checkpointFile, err))
	}
	tail, err := journal.Read(d.path, d.first, func([]byte) error { return nil })
	if err == nil && len(ids) > 0 {
		err = checkBadger(d.file(badgerFolder))
	}
	if err != nil {
		return damaged(err)
	}
	orphans, err := d.openValues(ids)
	if err == nil {
		err = d.removeLeftovers()
	}
	if err == nil {
		d.Log, err = journal.Open(d.path, tail, d.room)
	}
	if err != nil {
		return err
	}
	d.Tier = start(ctx, cfg, d.values)
	d.savedWeight.Store(d.weight())
	d.adopt(ids, orphans)
	return nil
}

func (d *Directory) createValues() (*chunks, error) {
	if err := d.checkOurs(); err != nil {
		return nil, err
	}
	return createChunks(d.file(badgerFolder))
}

// openValues opens Badger if it holds any of ids, and returns what else it holds.
func (d *Directory) openValues(ids []store.DiskID) (orphans []store.DiskID, err error) {
	if len(ids) == 0 {
		return nil, os.RemoveAll(d.file(badgerFolder))
	}
	c, err := reopenChunks(d.file(badgerFolder))
	if err != nil {
		return nil, err
	}
	d.values.Store(c)
	held, err := c.survey()
	if err != nil {
		return nil, err
	}
	slices.Sort(ids)
	for _, id := range held {
		if len(ids) > 0 && ids[0] == id {
			ids = ids[1:]
		} else {
			orphans = append(orphans, id)
		}
	}
	if len(ids) > 0 {
		return nil, damaged(fmt.Errorf("%s lacks value %d", badgerFolder, ids[0]))
	}
	return orphans, nil
}

// removeLeftovers deletes what a killed checkpoint left.
func (d *Directory) removeLeftovers() error {
	files, err := os.ReadDir(d.path)
	for _, file := range files {
		name, unfinished := strings.CutSuffix(file.Name(), journal.Unfinished)
		if unfinished && (name == checkpointFile || journal.IsName(name)) {
			err = errors.Join(err, os.Remove(d.file(file.Name())))
		}
	}
	return errors.Join(err, journal.RemoveBefore(d.path, d.first))
}

// room keeps the journal and checkpoints from taking the space that Badger counts on.
func (d *Directory) room(size int64) error {
	if err := d.checkOurs(); err != nil {
		return err
	}
	if d.values.Load() != nil {
		return checkRoom(d.path, size+headroom)
	}
	return checkRoom(d.path, size+journalHeadroom)
}

// Replay visits the records that follow the checkpoint, before any is appended.
func (d *Directory) Replay(visit func(record []byte) error) error {
	err := fault.Contain(func() error {
		_, err := journal.Read(d.path, d.first, visit)
		return err
	})
	if err != nil {
		return d.explain(damaged(err))
	}
	return nil
}

// Close waits for work in progress, and unlocks the directory.
func (d *Directory) Close() error { return errors.Join(d.Tier.Close(), d.Log.Close(), d.lock.Close()) }
