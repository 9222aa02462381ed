package tiering

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/dustin/go-humanize"

	"github.com/fakestash/fakestash/store"
)

// disk keeps encoded values by id. It is the seam at which tests inject faults.
type disk interface {
	write(records []record) error
	// read returns a record's data, which is about size bytes.
	read(id store.DiskID, size int) ([]byte, error)
	remove(ctx context.Context, ids []store.DiskID) error
	close() error
}

type record struct {
	id   store.DiskID
	data []byte
}

const (
	chunkSize  = 512 << 10
	moreChunks = 1 // the user metadata of every chunk but a value's last

	memTableSize = 4 << 20
	logFileSize  = 16 << 20
	// Badger writes through memory maps, so a full disk would kill the process.
	// This much must stay free: a log file, the memtables and a compaction.
	headroom = 4 * logFileSize

	leastGarbage = 2 * logFileSize // worth reclaiming

	// Badger's keys start with a byte that says what they are.
	chunkPrefix = 'c'
	dummyPrefix = 'x'
)

// chunks stores each record in Badger as chunks under (id, chunk number).
type chunks struct {
	dir string
	db  *badger.DB

	writer        chan struct{} // a semaphore, since reclaiming refuses writes; guards the rest
	live, garbage int64
}

func openChunks(dir string) (*chunks, error) {
	if err := checkRoom(dir, 0); err != nil {
		return nil, err
	}
	// Badger's defaults take 89 MB of heap; these take 5.
	db, err := badger.Open(badger.DefaultOptions(dir).
		WithMemTableSize(memTableSize).WithNumMemtables(2).
		WithValueThreshold(4 << 10).WithValueLogFileSize(logFileSize).
		WithCompression(options.None).WithBlockCacheSize(0).
		WithNumCompactors(2).WithNumLevelZeroTables(1).WithNumLevelZeroTablesStall(10).
		WithMetricsEnabled(false).WithDetectConflicts(false).WithLogger(nil))
	if err != nil {
		return nil, err
	}
	return &chunks{dir: dir, db: db, writer: make(chan struct{}, 1)}, nil
}

func checkRoom(dir string, size int64) error {
	free, err := freeSpace(dir)
	if need := uint64(size) + headroom; err == nil && free < need {
		return fmt.Errorf("the disk is full: %s has %s free and needs %s", dir, humanize.IBytes(free), humanize.IBytes(need))
	}
	return err
}

func chunkKey(id store.DiskID, chunk uint32) []byte {
	key := append(make([]byte, 0, 13), chunkPrefix)
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(key, uint64(id)), chunk)
}

// update runs one batch of changes that add up to size bytes. A batch is not atomic.
func (c *chunks) update(size int64, change func(*badger.WriteBatch) error) error {
	if err := checkRoom(c.dir, size); err != nil {
		return err
	}
	batch := c.db.NewWriteBatch()
	defer batch.Cancel()
	if err := change(batch); err != nil {
		return err
	}
	return batch.Flush()
}

func (c *chunks) write(records []record) error {
	c.writer <- struct{}{}
	defer func() { <-c.writer }()
	var size int64
	for _, r := range records {
		size += int64(len(r.data))
	}
	return c.update(size, func(batch *badger.WriteBatch) error {
		c.live += size
		for _, r := range records {
			for n, rest := uint32(0), r.data; len(rest) > 0; n++ {
				entry := badger.NewEntry(chunkKey(r.id, n), rest[:min(len(rest), chunkSize)])
				if rest = rest[len(entry.Value):]; len(rest) > 0 {
					entry.UserMeta = moreChunks
				}
				if err := batch.SetEntry(entry); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// each visits the chunks of a record in order.
func (c *chunks) each(id store.DiskID, visit func(*badger.Item) error) error {
	return c.db.View(func(txn *badger.Txn) error {
		for n := uint32(0); ; n++ {
			item, err := txn.Get(chunkKey(id, n))
			if err != nil {
				return err
			}
			if err := visit(item); err != nil || item.UserMeta() != moreChunks {
				return err
			}
		}
	})
}

func (c *chunks) read(id store.DiskID, size int) ([]byte, error) {
	data := make([]byte, 0, size)
	err := c.each(id, func(item *badger.Item) error {
		return item.Value(func(chunk []byte) error {
			data = append(data, chunk...)
			return nil
		})
	})
	return data, err
}

func (c *chunks) remove(ctx context.Context, ids []store.DiskID) error {
	c.writer <- struct{}{}
	defer func() { <-c.writer }()
	err := c.update(0, func(batch *badger.WriteBatch) error {
		for _, id := range ids {
			err := c.each(id, func(item *badger.Item) error {
				c.live, c.garbage = c.live-item.ValueSize(), c.garbage+item.ValueSize()
				return errors.Join(ctx.Err(), batch.Delete(item.KeyCopy(nil)))
			})
			if err != nil && !errors.Is(err, badger.ErrKeyNotFound) { // as after a failed write
				return err
			}
		}
		return nil
	})
	if err != nil || c.garbage < max(leastGarbage, c.live/2) {
		return err
	}
	return c.reclaim(ctx)
}

// reclaim gives garbage back to the file system. Badger learns what is dead in
// its value log only by compacting, and a few chunk pointers never fill a
// memtable, so dropping a dummy prefix forces the compaction.
func (c *chunks) reclaim(ctx context.Context) error {
	dummy := []byte{dummyPrefix}
	if err := c.update(0, func(batch *badger.WriteBatch) error { return batch.Set(dummy, nil) }); err != nil {
		return err
	}
	if err := c.db.DropPrefix(dummy); err != nil {
		return err
	}
	c.garbage = 0
	for ctx.Err() == nil && checkRoom(c.dir, 0) == nil {
		if err := c.db.RunValueLogGC(0.5); errors.Is(err, badger.ErrNoRewrite) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (c *chunks) close() error { return c.db.Close() }
