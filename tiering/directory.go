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

	"github.com/gofrs/flock"

	"github.com/fakestash/fakestash/store"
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
	values *lazyChunks
	first  uint64 // the segment that follows the checkpoint found on opening

	snapshot atomic.Pointer[Snapshot] // the one being taken
	// As of the latest checkpoint: the journal's total, and the weight of the data.
	savedTotal, savedWeight atomic.Int64
}

// OpenDirectory opens or makes a data directory, and fills cfg.Keys from its
// checkpoint. The caller then replays the journal. Every check comes before the
// first write, so a directory that is refused stays as it was. Work ends with
// ctx, after which the caller must Close the Directory.
func OpenDirectory(ctx context.Context, cfg Config, path string) (*Directory, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	d := &Directory{path: path, lock: flock.New(filepath.Join(path, lockFile))}
	d.values = newLazyChunks(func() (*chunks, error) { return createChunks(d.file(badgerFolder)) })
	if err = d.claim(); err == nil {
		err = d.open(ctx, cfg)
	}
	if err != nil {
		return nil, errors.Join(d.explain(err), d.values.close(), d.lock.Close())
	}
	return d, nil
}

func (d *Directory) file(name string) string { return filepath.Join(d.path, name) }

func (d *Directory) explain(err error) error {
	return fmt.Errorf("cannot open the data directory %q: %w", d.path, err)
}

func damaged(cause error) error {
	if errors.Is(cause, fs.ErrPermission) {
		return cause
	}
	return fmt.Errorf("it is damaged (%w): restore it from a copy, or remove it to start empty", cause)
}

// claim locks a directory that is ours or empty, and makes an empty one ours.
func (d *Directory) claim() error {
	if err := os.MkdirAll(d.path, 0o700); err != nil {
		return err
	}
	if _, err := d.identify(); err != nil { // before the lock, which is a new file
		return err
	}
	if locked, err := d.lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return errors.New("it is in use by another fakestash: stop that one, or choose another directory")
	}
	if empty, err := d.identify(); err != nil || !empty {
		return err
	}
	_ = os.Chmod(d.path, 0o700) // it may be another's, as a mounted volume is; all that we put in it is private
	if err := journal.Create(d.path, 1); err != nil {
		return err
	}
	return journal.WriteFile(d.file(formatFile), fmt.Appendf(nil, formatLine, formatVersion))
}

// identify returns an error unless the directory is empty or in our format.
func (d *Directory) identify() (empty bool, err error) {
	line, err := os.ReadFile(d.file(formatFile))
	if errors.Is(err, fs.ErrNotExist) {
		return true, d.checkEmpty()
	} else if err != nil {
		return false, err
	}
	var version int
	if _, err := fmt.Sscanf(string(line), formatLine, &version); err != nil || version < 1 {
		return false, damaged(errors.New(formatFile + " names no format"))
	}
	if version > formatVersion {
		return false, fmt.Errorf("a newer fakestash wrote it, in format %d, and this one reads up to format %d: upgrade fakestash", version, formatVersion)
	}
	return false, nil
}

// checkEmpty allows for what tools leave in an empty folder, and for an interrupted claim.
func (d *Directory) checkEmpty() error {
	harmless := []string{
		".DS_Store", ".gitignore", ".gitkeep", "lost+found",
		lockFile, formatFile + journal.Unfinished, journal.Name(1) + journal.Unfinished,
	}
	files, err := os.ReadDir(d.path)
	for _, file := range files {
		info, err := file.Info()
		if err != nil || slices.Contains(harmless, file.Name()) || file.Name() == journal.Name(1) && info.Size() == journal.HeaderSize {
			continue
		}
		if _, err := os.Stat(d.file(lockFile)); err == nil {
			return damaged(errors.New(formatFile + " is missing"))
		}
		return fmt.Errorf("it is not a fakestash data directory, and holds %q: choose a new or empty one", file.Name())
	}
	return err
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
	if d.values.Load() != nil {
		return checkRoom(d.path, size+headroom)
	}
	return checkRoom(d.path, size+journalHeadroom)
}

// Replay visits the records that follow the checkpoint, before any is appended.
func (d *Directory) Replay(visit func(record []byte) error) error {
	if _, err := journal.Read(d.path, d.first, visit); err != nil {
		return d.explain(damaged(err))
	}
	return nil
}

// Close waits for work in progress, and unlocks the directory.
func (d *Directory) Close() error { return errors.Join(d.Tier.Close(), d.Log.Close(), d.lock.Close()) }
