package tiering

import (
	"fmt"

	"github.com/dustin/go-humanize"
)

func checkRoom(dir string, need int64) error {
	free, err := freeSpace(dir)
	if err == nil && free < uint64(need) {
		return fmt.Errorf("the disk is full: %s has %s free, which is %s too little", dir, humanize.IBytes(free), humanize.IBytes(uint64(need)-free))
	}
	return err
}
