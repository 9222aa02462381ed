package journal

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"unsafe"

	"github.com/dgraph-io/ristretto/v2/z"

	"github.com/fakestash/fakestash/tiering/fault"
)

var zeros [mostStep]byte

// segment is a file that is being appended to.
type segment struct {
	number uint64
	file   *os.File
	data   []byte // the whole file
	end    int
}

// Create makes a segment without records.
func Create(dir string, number uint64) error {
	return WriteFile(filepath.Join(dir, Name(number)), header(number, HeaderSize))
}

func header(number uint64, end int64) []byte {
	return binary.LittleEndian.AppendUint64([]byte(magic), mark(number, end, false))
}

// WriteFile makes a file that is the owner's alone, and is whole or absent.
func WriteFile(path string, data []byte) error {
	if err := os.WriteFile(path+Unfinished, data, 0o600); err != nil {
		_ = os.Remove(path + Unfinished)
		return err
	}
	return os.Rename(path+Unfinished, path)
}

func openSegment(dir string, number uint64, end int64) (*segment, error) {
	f, err := os.OpenFile(filepath.Join(dir, Name(number)), os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	data, err := z.Mmap(f, true, end)
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return &segment{number, f, data, int(end)}, nil
}

func (s *segment) grow(size int) error {
	for at := len(s.data); at < size; at += len(zeros) {
		if _, err := s.file.WriteAt(zeros[:min(len(zeros), size-at)], int64(at)); err != nil {
			_ = s.file.Truncate(int64(len(s.data))) // to give the space back
			return err
		}
	}
	data, err := z.Mmap(s.file, true, int64(size))
	if err != nil {
		return err
	}
	data, s.data = s.data, data
	return z.Munmap(data)
}

// publish lets add append to the records, which have room for it, and then moves
// their end by one store.
func (s *segment) publish(add func(records []byte) []byte, sealed bool) error {
	return fault.Contain(func() error {
		end := len(add(s.data[:s.end]))
		var word [8]byte
		binary.LittleEndian.PutUint64(word[:], mark(s.number, int64(end), sealed))
		atomic.StoreUint64((*uint64)(unsafe.Pointer(&s.data[len(magic)])), binary.NativeEndian.Uint64(word[:]))
		s.end = end
		return nil
	})
}

func (s *segment) close() error {
	return errors.Join(z.Munmap(s.data), s.file.Truncate(int64(s.end)), s.file.Close())
}
