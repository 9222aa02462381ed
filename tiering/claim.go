package tiering

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fakestash/fakestash/tiering/journal"
)

// absolute resolves a path as a shell would, which leaves ~ alone after = and in quotes.
func absolute(path string) (string, error) {
	if first, rest, _ := strings.Cut(filepath.ToSlash(path), "/"); first == "~" {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	return filepath.Abs(path)
}

// claim locks a directory that is ours or empty, and makes an empty one ours.
func (d *Directory) claim() (err error) {
	if err := makeFolder(d.path); err != nil {
		return err
	}
	// A stranger's folder must not gain a lock file. One that has it may be another
	// server's, and halfway through its claim.
	if _, err := d.identify(); err != nil && !d.hasLock() {
		return err
	}
	if locked, err := d.lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return errors.New("it is in use by another fakestash: stop that one, or choose another directory")
	}
	if d.locked, err = os.Stat(d.file(lockFile)); err != nil {
		return err
	}
	if empty, err := d.identify(); err != nil || !empty {
		return err
	}
	// All that we put in it is private, so a folder may stay as it is if it is
	// everyone's, as /tmp is, or another's, as a mounted volume is.
	if info, err := os.Stat(d.path); err == nil && info.Mode()&fs.ModeSticky == 0 {
		_ = os.Chmod(d.path, 0o700)
	}
	if err := journal.Create(d.path, 1); err != nil {
		return err
	}
	return journal.WriteFile(d.file(formatFile), fmt.Appendf(nil, formatLine, formatVersion))
}

// makeFolder is MkdirAll, with words for what is in the way.
func makeFolder(path string) error {
	err := os.MkdirAll(path, 0o700)
	var at *fs.PathError
	if !errors.As(err, &at) {
		return err
	}
	if info, err := os.Stat(at.Path); err == nil && !info.IsDir() {
		return fmt.Errorf("%q is a file: choose a folder", at.Path)
	} else if target, failure := os.Readlink(at.Path); err != nil && failure == nil {
		return fmt.Errorf("%q is a link to %q, which cannot be reached: make that folder first", at.Path, target)
	}
	return err
}

func (d *Directory) hasLock() bool {
	_, err := os.Stat(d.file(lockFile))
	return err == nil
}

// checkOurs fails once the path no longer leads to the directory that we locked.
// Another server may have made a new one there, which our files would ruin.
func (d *Directory) checkOurs() error {
	info, err := os.Stat(d.file(lockFile))
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(info, d.locked) {
		return fmt.Errorf("%q was moved or removed while in use: restart fakestash", d.path)
	}
	return err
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
		".DS_Store", ".gitignore", ".gitkeep", ".keep", "desktop.ini", "lost+found", "Thumbs.db",
		lockFile, formatFile + journal.Unfinished, journal.Name(1) + journal.Unfinished,
	}
	files, err := os.ReadDir(d.path)
	for _, file := range files {
		info, err := file.Info()
		if err != nil || slices.Contains(harmless, file.Name()) || file.Name() == journal.Name(1) && info.Size() == journal.HeaderSize {
			continue
		}
		if d.hasLock() {
			return damaged(errors.New(formatFile + " is missing"))
		}
		return fmt.Errorf("it is not a fakestash data directory, and holds %q: choose a new or empty one", file.Name())
	}
	return err
}
