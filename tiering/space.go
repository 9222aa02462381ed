package tiering

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
)

// ErrFull is the error of a disk without room.
var ErrFull = errors.New("the disk is full")

// CheckRoom returns an error unless a folder's disk has so many bytes free.
func CheckRoom(dir string, need int64) error {
	free, err := freeSpace(dir)
	if err == nil && free < uint64(need) {
		return fmt.Errorf("%w: %s has %s free, which is %s too little", ErrFull, dir, humanize.IBytes(free), humanize.IBytes(uint64(need)-free))
	}
	return err
}
