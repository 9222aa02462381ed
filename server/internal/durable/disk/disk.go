// Package disk makes files and their names survive a power cut. Every sync of a
// data directory goes through it, so that a test can tell what a cut would leave.
package disk

import (
	"errors"
	"os"
	"path/filepath"
)

// Unfinished ends the name of a file that has yet to be renamed into place.
const Unfinished = ".tmp"

// Intercept is given every sync of a file or a folder to run. Only package
// powercut replaces it, while a test binary starts.
var Intercept = func(_ *os.File, sync func() error) error { return sync() }

// Sync makes a file's bytes and length durable, but not its name.
func Sync(f *os.File) error { return Intercept(f, f.Sync) }

// SyncMapped is Sync for a file that is written through a memory map.
func SyncMapped(f *os.File, mapped []byte) error {
	return Intercept(f, func() error {
		if err := flush(mapped); err != nil {
			return err
		}
		return f.Sync()
	})
}

// SyncDir makes the names in a folder durable: those created, renamed and removed.
func SyncDir(path string) error {
	dir, err := os.OpenFile(path, dirFlags, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	err = Sync(dir)
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, errNoDirSync) {
		return nil // some shared and network file systems offer nothing better
	}
	return err
}

// Rename durably renames a file within its folder. The caller has synced its bytes.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(to))
}

// WriteFile durably makes or replaces a file that is the owner's alone. A crash
// leaves the old file or the new one, whole.
func WriteFile(path string, data []byte) error {
	temp := path + Unfinished
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err == nil {
		err = Sync(f)
	}
	err = errors.Join(err, f.Close())
	if err == nil {
		err = Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
	}
	return err
}
