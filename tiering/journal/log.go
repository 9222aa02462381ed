package journal

// An append is a copy into a shared memory map: it costs no system call, and the
// operating system keeps it if the process is killed. A store into a map cannot
// return an error, so the file is first grown by writing real zeros. Writers
// reserve their space before they change anything, and so learn of a full disk
// while they can still refuse.

import (
	"encoding/binary"
	"errors"
	"sync"
	"sync/atomic"
)

const (
	// Overhead is the most space that a record takes beyond its own bytes.
	Overhead = binary.MaxVarintLen64 + checksumSize

	// A segment doubles as it grows, by steps within these bounds.
	leastStep = 64 << 10
	mostStep  = 1 << 20

	// Unfinished ends the name of a file that has yet to be renamed into place.
	Unfinished = ".tmp"
)

// Log appends to a journal. It is safe for concurrent use.
type Log struct {
	// Room returns an error unless the disk can spare so many bytes. It is set
	// before first use.
	Room func(size int64) error

	dir   string
	total atomic.Int64

	mu       sync.Mutex // guards the rest
	segment  *segment
	reserved int
	backlog  []byte // framed records for which there was no room
}

// Open continues a journal from the end that [Read] found, over any torn tail.
func Open(dir string, tail Tail, room func(size int64) error) (*Log, error) {
	s, err := openSegment(dir, tail.number, tail.end)
	if err != nil {
		return nil, err
	}
	l := &Log{Room: room, dir: dir, segment: s}
	l.total.Store(tail.total)
	return l, nil
}

// Total returns the bytes of all records that were read or have been appended.
func (l *Log) Total() int64 { return l.total.Load() }

// Reserve sets size bytes aside for an Append, provided that spare more are left.
func (l *Log) Reserve(size, spare int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.ensure(size + spare)
	if err == nil {
		l.reserved += size
	}
	return err
}

// Append adds a record, unless it is empty, and gives back the bytes reserved
// for it. It fails only for want of room beyond those, or with its disk. The
// record then waits in memory, and is written ahead of the next one that is.
func (l *Log) Append(record []byte, reserved int) error {
	sum := checksum(record)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reserved -= reserved
	if len(record) == 0 {
		return nil
	}
	size := framedSize(len(record))
	l.total.Add(int64(size))
	add := func(records []byte) []byte { return appendFramed(records, record, sum) }
	err := l.ensure(size)
	if err == nil {
		err = l.segment.publish(add, false)
	}
	if err != nil {
		l.backlog = add(l.backlog)
	}
	return err
}

func appendFramed(to, record []byte, sum uint32) []byte {
	return binary.LittleEndian.AppendUint32(append(binary.AppendUvarint(to, uint64(len(record))), record...), sum)
}

// ensure writes the backlog, and leaves size bytes free that no one has reserved.
func (l *Log) ensure(size int) error {
	s := l.segment
	if short := s.end + len(l.backlog) + l.reserved + size - len(s.data); short > 0 {
		step := max(short, min(max(len(s.data), leastStep), mostStep))
		if err := l.Room(int64(step)); err != nil {
			return err
		}
		if err := s.grow(len(s.data) + step); err != nil {
			return err
		}
	}
	if len(l.backlog) > 0 {
		if err := s.publish(func(records []byte) []byte { return append(records, l.backlog...) }, false); err != nil {
			return err
		}
		l.backlog = nil
	}
	return nil
}

// Rotate starts a new segment, and returns its number. Nothing may be reserved.
func (l *Log) Rotate() (uint64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.ensure(0); err != nil {
		return 0, err
	}
	old, number := l.segment, l.segment.number+1
	if err := Create(l.dir, number); err != nil {
		return 0, err
	}
	next, err := openSegment(l.dir, number, HeaderSize)
	if err != nil {
		return 0, err // an empty segment after the last does no harm
	}
	l.segment = next
	return number, errors.Join(old.publish(func(records []byte) []byte { return records }, true), old.close())
}

// Close trims the last segment to its records.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.ensure(0) // no one was told that the backlog is saved
	return l.segment.close()
}
