// Package journal keeps checksummed records in a sequence of numbered files,
// called segments. What a record means is its writer's business.
//
// A segment's header says where its records end, and moves only once a record
// is whole. So whatever lies past that end is a torn tail, which no one was told
// had been saved, and any fault before it is damage.
package journal

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
)

// A segment is the magic, a mark, and records. A record is its length as a
// varint, its bytes, and the low half of their XXH3.
const (
	magic        = "fsjournl"
	HeaderSize   = 16 // the size of a segment without records
	checksumSize = 4
	namePrefix   = "journal-"

	endBits = 40
	sealBit = 1 << endBits
)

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

// mark packs where a segment's records end, whether another segment follows, and
// a checksum of both and of the segment's number, into a word that one store changes.
func mark(number uint64, end int64, sealed bool) uint64 {
	word := uint64(end)
	if sealed {
		word |= sealBit
	}
	var b [16]byte
	binary.LittleEndian.PutUint64(b[:], word)
	binary.LittleEndian.PutUint64(b[8:], number)
	return word | xxh3.Hash(b[:])<<(endBits+1)
}

// Tail is where a journal ends.
type Tail struct {
	number uint64
	end    int64
	total  int64 // bytes of records in all segments read
}

// Read visits the records from segment first on, and changes no file. A record
// is valid until visit returns.
func Read(dir string, first uint64, visit func(record []byte) error) (tail Tail, err error) {
	present, err := numbers(dir)
	if err != nil {
		return tail, err
	}
	last := slices.Max(append(present, first))
	for number, sealed := first, false; number <= last || sealed; number++ {
		tail.number = number
		if tail.end, sealed, err = readFile(dir, number, visit); err != nil {
			return tail, fmt.Errorf("%s: %w", Name(number), err)
		}
		tail.total += tail.end - HeaderSize
	}
	return tail, nil
}

func numbers(dir string) (found []uint64, err error) {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if n, ok := parseName(file.Name()); ok {
			found = append(found, n)
		}
	}
	return found, err
}

func readFile(dir string, number uint64, visit func([]byte) error) (end int64, sealed bool, err error) {
	f, err := os.Open(filepath.Join(dir, Name(number)))
	if errors.Is(err, os.ErrNotExist) {
		return 0, false, errors.New("the file is missing")
	} else if err != nil {
		return 0, false, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return 0, false, err
	}
	return readSegment(bufio.NewReaderSize(f, 64<<10), info.Size(), number, visit)
}

func readSegment(in *bufio.Reader, size int64, number uint64, visit func([]byte) error) (end int64, sealed bool, err error) {
	var header [HeaderSize]byte
	_, err = io.ReadFull(in, header[:])
	word := binary.LittleEndian.Uint64(header[len(magic):])
	end, sealed = int64(word%sealBit), word&sealBit != 0
	switch {
	case err != nil, string(header[:len(magic)]) != magic, word != mark(number, end, sealed), end < HeaderSize:
		return 0, false, errors.New("the header is wrong")
	case end > size:
		return 0, false, fmt.Errorf("the file is cut short, to %d bytes of %d", size, end)
	}
	var body []byte
	for at := int64(HeaderSize); at < end; at += int64(framedSize(len(body) - checksumSize)) {
		n, err := binary.ReadUvarint(in)
		if err != nil || n > uint64(end) || int64(framedSize(int(n))) > end-at {
			return 0, false, fmt.Errorf("the record at byte %d has a wrong length", at)
		}
		body = slices.Grow(body[:0], int(n)+checksumSize)[:n+checksumSize]
		if _, err := io.ReadFull(in, body); err != nil {
			return 0, false, err
		}
		if binary.LittleEndian.Uint32(body[n:]) != checksum(body[:n]) {
			return 0, false, fmt.Errorf("the record at byte %d has a wrong checksum", at)
		}
		if err := visit(body[:n]); err != nil {
			return 0, false, fmt.Errorf("the record at byte %d: %w", at, err)
		}
	}
	return end, sealed, nil
}

func checksum(record []byte) uint32 { return uint32(xxh3.Hash(record)) }

func framedSize(n int) int {
	var length [binary.MaxVarintLen64]byte
	return binary.PutUvarint(length[:], uint64(n)) + n + checksumSize
}

// RemoveBefore deletes the segments below a number.
func RemoveBefore(dir string, first uint64) error {
	present, err := numbers(dir)
	for _, number := range present {
		if number < first {
			err = errors.Join(err, os.Remove(filepath.Join(dir, Name(number))))
		}
	}
	return err
}
