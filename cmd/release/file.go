package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/fakestash/fakestash/kits"
)

// packedAt is the date that npm gives every file, so that equal files make equal packages.
var packedAt = time.Date(1985, time.October, 26, 8, 15, 0, 0, time.UTC)

// file is one file of a package.
type file struct {
	name    string
	mode    int64
	content []byte
}

// kitFiles returns the sources in one folder of the kits.
func kitFiles(dir string) ([]file, error) {
	entries, err := kits.Files.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var files []file
	for _, entry := range entries {
		content, err := kits.Files.ReadFile(dir + "/" + entry.Name())
		if err != nil {
			return nil, err
		}
		files = append(files, file{entry.Name(), 0o644, content})
	}
	return files, nil
}

// write saves a package, and prints its path.
func (r *release) write(name string, archive []byte) error {
	path := filepath.Join(r.Out, name)
	if err := os.WriteFile(path, archive, 0o644); err != nil {
		return err
	}
	_, err := fmt.Println(path)
	return err
}
