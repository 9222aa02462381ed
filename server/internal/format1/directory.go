// Package format1 migrates a data directory in format 1.
// The format is released and no longer written, so what this package accepts never
// changes, and it shares no code with the present format.
//
// The data is the checkpoint's settings and keys, and then the journal's records
// applied in order. Only [Remove] changes a file of the format.
package format1

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/fakestash/fakestash/store/codec"
)

const (
	checkpointFile = "checkpoint"
	badgerFolder   = "badger"
	unfinished     = ".tmp" // ends the name of a file that was never renamed into place
)

// Directory is an open directory in format 1. Its caller holds the directory's lock.
type Directory struct {
	// Settings is the checkpoint's, or zero if there has been none.
	Settings Settings
	// Checkpointed reports whether records came before those that the journal still has.
	Checkpointed bool

	path   string
	first  uint64       // the segment that follows the checkpoint
	keys   codec.Reader // at the checkpoint's first key
	values *values      // nil if the checkpoint has every value in itself
}

// Open checks the checkpoint, the journal and Badger's tables. A value is checked
// when [Directory.Keys] reaches it. Errors name the file, relative to path.
func Open(path string) (*Directory, error) {
	d := &Directory{path: path, first: 1}
	needsBadger, err := d.readCheckpoint()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", checkpointFile, err)
	}
	if err := d.Records(func(Record) error { return nil }); err != nil {
		return nil, err
	}
	if needsBadger {
		d.values, err = openValues(filepath.Join(path, badgerFolder))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", badgerFolder, err)
		}
	}
	return d, nil
}

// Close leaves the directory as Open found it.
func (d *Directory) Close() error {
	if d.values == nil {
		return nil
	}
	return d.values.close()
}

// Remove deletes whatever is left of format 1's data in a directory that is not
// open. The format's file and the lock's stay.
func Remove(path string) error {
	files, err := os.ReadDir(path)
	for _, file := range files {
		name := strings.TrimSuffix(file.Name(), unfinished)
		if name == checkpointFile || name == badgerFolder || segmentNumber(name) != 0 {
			err = errors.Join(err, os.RemoveAll(filepath.Join(path, file.Name())))
		}
	}
	return err
}
