package wal

// An append is a copy into a shared memory map: it costs no system call, and the
// operating system keeps it if the process is killed. A store into a map cannot
// return an error, so the file is first grown by writing real zeros.

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/dgraph-io/ristretto/v2/z"

	"github.com/fakestash/fakestash/server/internal/durable/disk"
	"github.com/fakestash/fakestash/tiering/fault"
)

const (
	// A segment doubles as it grows, by steps within these bounds.
	leastStep = 64 << 10
	mostStep  = 1 << 20
	// From this size on, the zeros of the next step are written in the background.
	busySegment = 4 * mostStep
)

var zeros [mostStep]byte

// segment is a file that is open for appending. [Log.mu] guards it.
type segment struct {
	number uint64
	file   *os.File
	data   []byte // the file, but for zeros that were written ahead
	end    int64
	lent   bool  // a sync is using data, and unmaps it if it is replaced meanwhile
	synced int64 // the mark, which Log.syncing guards

	zeroing sync.WaitGroup
	zeroed  int64 // how far the background has written zeros; read it after waiting for zeroing
}

// openSegment opens a segment and cuts off its torn tail. It syncs nothing.
func openSegment(dir string, e extent) (*segment, error) {
	f, err := os.OpenFile(pathOf(dir, e.number), os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	s := &segment{number: e.number, file: f, end: e.end, synced: e.synced}
	// After a sync fails, Linux keeps the pages but counts them as written. Only
	// writing them again makes the next sync save them.
	_, err = io.Copy(io.NewOffsetWriter(f, e.synced), io.NewSectionReader(f, e.synced, e.end-e.synced))
	if err == nil {
		err = f.Truncate(e.end)
	}
	if err == nil {
		s.data, err = z.Mmap(f, true, e.end)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return s, nil
}

func (s *segment) free() int64 { return int64(len(s.data)) - s.end }

// step returns by how much to grow so that size bytes are free.
func (s *segment) step(size int64) int64 {
	return max(size-s.free(), min(max(int64(len(s.data)), leastStep), mostStep))
}

func (s *segment) grow(step int64) error {
	old := s.data
	size := int64(len(old)) + step
	s.zeroing.Wait()
	from := max(int64(len(old)), s.zeroed)
	s.zeroed = 0
	for at := from; at < size; at += mostStep {
		if _, err := s.file.WriteAt(zeros[:min(mostStep, size-at)], at); err != nil {
			_ = s.file.Truncate(int64(len(old))) // to give the space back
			return err
		}
	}
	data, err := z.Mmap(s.file, true, size)
	if err != nil {
		return err
	}
	s.data = data
	if size >= busySegment {
		s.zeroing.Go(func() {
			n, _ := s.file.WriteAt(zeros[:], size) // the next step meets any error again
			s.zeroed = size + int64(n)
		})
	}
	if s.lent {
		s.lent = false
		return nil
	}
	return z.Munmap(old)
}

// append adds a record's frame, and grows if it must. A failure may leave part
// of the frame past the end.
func (s *segment) append(record []byte, hash uint64) error {
	size := frameSize(record)
	if size > s.free() {
		if err := s.grow(s.step(size)); err != nil {
			return err
		}
	}
	return fault.Contain(func() error {
		frame := s.data[s.end : s.end+size]
		lengthSize := binary.PutUvarint(frame, uint64(len(record))+1)
		copy(frame[lengthSize:], record)
		binary.LittleEndian.PutUint32(frame[size-checksumSize:], checksum(hash, s.number, s.end))
		s.end += size
		return nil
	})
}

// sync saves the file, and then moves the mark to an end that it had before. It
// is handed the map, so that it can run while appends go on.
func (s *segment) sync(data []byte, end int64) error {
	if err := disk.SyncMapped(s.file, data); err != nil {
		return err
	}
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], mark(s.number, end))
	return fault.Contain(func() error {
		atomic.StoreUint64((*uint64)(unsafe.Pointer(&data[len(magic)])), binary.NativeEndian.Uint64(word[:]))
		s.synced = end
		return nil
	})
}

// finish saves a segment that takes no more appends, then its mark, and closes it.
func (s *segment) finish() error {
	var err error
	if s.synced < s.end {
		err = s.sync(s.data, s.end)
	}
	if err == nil {
		err = disk.SyncMapped(s.file, s.data)
	}
	return errors.Join(err, s.close())
}

// close trims the file to its frames. The zeros do no harm if a power cut brings them back.
func (s *segment) close() error {
	s.zeroing.Wait()
	return errors.Join(z.Munmap(s.data), s.file.Truncate(s.end), s.file.Close())
}
