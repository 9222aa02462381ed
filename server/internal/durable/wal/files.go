package wal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/fakestash/fakestash/server/internal/durable/disk"
)

const namePrefix = "log-"

// Name returns the file name of a segment. The first is number 1.
func Name(number uint64) string { return fmt.Sprintf("%s%08d", namePrefix, number) }

// IsName reports whether a file name is that of a segment.
func IsName(name string) bool {
	_, ok := parseName(name)
	return ok
}

func parseName(name string) (number uint64, ok bool) {
	number, err := strconv.ParseUint(strings.TrimPrefix(name, namePrefix), 10, 64)
	return number, err == nil && name == Name(number)
}

func pathOf(dir string, number uint64) string { return filepath.Join(dir, Name(number)) }

// Create durably makes a segment without records.
func Create(dir string, number uint64) error {
	return disk.WriteFile(pathOf(dir, number), header(number))
}

// RemoveBefore deletes the segments below a number. A power cut may bring some
// back, which [Read] ignores. Windows removes no open file, so a [Log.Sync] must
// come between the rotation and this.
func RemoveBefore(dir string, first uint64) error {
	return remove(dir, func(number uint64) bool { return number < first })
}

func remove(dir string, unwanted func(number uint64) bool) error {
	found, err := numbers(dir, unwanted)
	for _, number := range found {
		err = errors.Join(err, os.Remove(pathOf(dir, number)))
	}
	return err
}

// numbers returns the segments in a folder that match.
func numbers(dir string, match func(number uint64) bool) (found []uint64, err error) {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		number, ok := parseName(file.Name())
		if ok && match(number) {
			found = append(found, number)
		}
	}
	return found, err
}
