package powercut

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strconv"
)

// file is one file, under whatever name. A hard link keeps it readable once it
// is removed, and keeps a new file from taking its identity.
type file struct {
	link   string
	info   os.FileInfo
	synced []byte
}

func (f *file) sync() (err error) {
	f.synced, err = os.ReadFile(f.link)
	return err
}

// names is what a folder holds.
type names map[string]*file

// list returns the folder's names. It reads them until they hold still, so that
// it does not miss a file that is being renamed.
func (f *Folder) list() (names, error) {
	var previous names
	for {
		current, err := f.listOnce()
		if err != nil || previous != nil && maps.Equal(previous, current) {
			return current, err
		}
		previous = current
	}
}

// listOnce returns nil if a name vanishes under it.
func (f *Folder) listOnce() (names, error) {
	entries, err := os.ReadDir(f.path)
	if err != nil {
		return nil, err
	}
	current := names{}
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			continue
		}
		path := filepath.Join(f.path, entry.Name())
		current[entry.Name()], err = f.identify(path)
		if errors.Is(err, os.ErrNotExist) {
			_, err = os.Stat(f.scratch) // without it, no later try would end better
			return nil, err
		}
		if err != nil {
			return nil, err
		}
	}
	return current, nil
}

func (f *Folder) identify(path string) (*file, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if known := f.find(info); known != nil {
		return known, nil
	}
	link := filepath.Join(f.scratch, strconv.Itoa(len(f.files)))
	if err := os.Link(path, link); err != nil {
		return nil, err
	}
	info, err = os.Stat(link) // the name may have passed to another file
	if err != nil {
		return nil, err
	}
	f.files = append(f.files, &file{link: link, info: info})
	return f.find(info), nil
}

func (f *Folder) find(info os.FileInfo) *file {
	for _, known := range f.files {
		if os.SameFile(known.info, info) {
			return known
		}
	}
	return nil
}
