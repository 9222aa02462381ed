package wal

import (
	"cmp"
	"errors"

	"github.com/zeebo/xxh3"
)

// Prepare durably creates the segment that the next Rotate switches to, unless
// it has done so already. Appends go on meanwhile.
func (l *Log) Prepare() error {
	l.syncing.Lock()
	defer l.syncing.Unlock()
	l.mu.Lock()
	current, next, err := l.current, l.next, l.failure
	l.mu.Unlock()
	if err != nil || next != nil {
		return err
	}
	number := current.number + 1
	if err := Create(l.dir, number); err != nil {
		return err
	}
	next, err = openSegment(l.dir, extent{number: number, synced: HeaderSize, end: HeaderSize})
	l.mu.Lock()
	l.next = next
	l.mu.Unlock()
	return err
}

// Rotate seals the current segment and switches to the prepared one, whose number
// it returns. It waits for no sync. If it fails, the log goes on as it was.
func (l *Log) Rotate() (number uint64, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.updateReady()
	if err := cmp.Or(l.failure, l.writeBacklog()); err != nil {
		return 0, err
	}
	if l.next == nil {
		return 0, errors.New("the log's next segment has not been prepared")
	}
	if err := l.write(nil, xxh3.Hash(nil)); err != nil {
		return 0, err
	}
	l.sealed = append(l.sealed, l.current)
	l.current, l.next = l.next, nil
	return l.current.number, nil
}
