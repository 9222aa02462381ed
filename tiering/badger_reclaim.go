package tiering

import (
	"context"
	"errors"

	"github.com/dgraph-io/badger/v4"

	"github.com/fakestash/fakestash/store/page"
)

const (
	leastGarbage = 2 * logFileSize // worth reclaiming
	// Flattening cannot be interrupted, and Close waits for it, so a larger tree is left alone.
	mostFlattened = 128 << 20
)

func (c *chunks) remove(ctx context.Context, ids []page.ID) error {
	c.writer <- struct{}{}
	defer func() { <-c.writer }()
	ids = c.packs.release(ids)
	var freed int64
	err := c.update(leastHeadroom, func(batch *badger.WriteBatch) error {
		for _, id := range ids {
			var n uint32
			err := c.each(id, func(item *badger.Item) error {
				n, freed = n+1, freed+item.ValueSize()
				return ctx.Err()
			})
			if errors.Is(err, badger.ErrKeyNotFound) { // as after a failed write
				err = nil
			}
			// Last first, so that what a kill leaves can still be found from its start.
			for ; n > 0 && err == nil; n-- {
				err = batch.Delete(chunkKey(id, n-1))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err // the ids come again, and must count once
	}
	c.packs.forget(ids)
	c.live, c.garbage = c.live-freed, c.garbage+freed
	if c.garbage < max(leastGarbage, c.live/2) {
		return nil
	}
	return c.reclaim(ctx)
}

// reclaim gives garbage back to the file system. Badger learns what is dead in
// its value log only by compacting, and a few chunk pointers never fill a
// memtable, so dropping a dummy prefix forces the compaction. Unlike DropAll,
// that is safe beside reads, which wait while it runs.
func (c *chunks) reclaim(ctx context.Context) error {
	dummy := []byte{dummyPrefix}
	err := c.update(leastHeadroom, func(batch *badger.WriteBatch) error {
		// A compaction spares what a read in progress can see, and never comes back
		// to a table that no new key falls into. These two make it take in them all.
		return errors.Join(batch.Set(dummy, nil), batch.Set([]byte{chunkPrefix - 1}, nil), batch.Set([]byte{chunkPrefix + 1}, nil))
	})
	if err != nil {
		return err
	}
	if err := c.db.DropPrefix(dummy); err != nil {
		return err
	}
	defer c.restrict()
	// That reaches one level. A delete frees its value only on meeting it, which may be lower.
	var tree int64
	for _, level := range c.db.Levels() {
		tree += level.Size
	}
	if tree <= mostFlattened && ctx.Err() == nil && CheckRoom(c.dir, tree+leastHeadroom) == nil {
		if err := c.db.Flatten(1); err != nil {
			return err
		}
	}
	for {
		err := errors.Join(ctx.Err(), CheckRoom(c.dir, leastHeadroom))
		if err == nil {
			err = c.db.RunValueLogGC(0.5)
		}
		if errors.Is(err, badger.ErrNoRewrite) {
			c.garbage = 0
			return nil
		} else if err != nil {
			return err
		}
	}
}
