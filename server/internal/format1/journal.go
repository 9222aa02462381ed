package format1

// The journal is numbered files, called segments. A segment is a magic, a mark and
// records. The mark says where the records end, and moved only once a record was
// whole. So what lies past that end was never acknowledged, and a fault before it
// is damage.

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

const (
	segmentPrefix = "journal-"
	magic         = "fsjournl"
	headerSize    = 16
	checksumSize  = 4

	// A mark is the end, a bit that says that another segment follows, and a checksum.
	endBits = 40
	sealBit = 1 << endBits
)

func segmentName(number uint64) string { return fmt.Sprintf("%s%08d", segmentPrefix, number) }

// segmentNumber returns 0 for a name that is no segment's.
func segmentNumber(name string) uint64 {
	number, err := strconv.ParseUint(strings.TrimPrefix(name, segmentPrefix), 10, 64)
	if err != nil || name != segmentName(number) {
		return 0
	}
	return number
}

// Records visits the records that follow the checkpoint, and stops at the first
// error, to which it adds the record's place. visit may keep them.
func (d *Directory) Records(visit func(Record) error) error {
	files, err := os.ReadDir(d.path)
	if err != nil {
		return err
	}
	last := d.first
	for _, file := range files {
		last = max(last, segmentNumber(file.Name()))
	}
	for number, sealed := d.first, false; number <= last || sealed; number++ {
		sealed, err = d.readSegment(number, visit)
		if err != nil {
			return fmt.Errorf("%s: %w", segmentName(number), err)
		}
	}
	return nil
}

// readSegment reports whether another segment must follow.
func (d *Directory) readSegment(number uint64, visit func(Record) error) (sealed bool, err error) {
	f, err := os.Open(filepath.Join(d.path, segmentName(number)))
	if err != nil {
		return false, err
	}
	defer f.Close()
	end, sealed, err := readHeader(f, number)
	if err != nil {
		return false, err
	}
	return sealed, readRecords(bufio.NewReader(f), end, visit)
}

func readHeader(f *os.File, number uint64) (end int64, sealed bool, err error) {
	info, err := f.Stat()
	if err != nil {
		return 0, false, err
	}
	var header [headerSize]byte
	if _, err := io.ReadFull(f, header[:]); err != nil {
		return 0, false, fmt.Errorf("the header cannot be read: %w", err)
	}
	mark := binary.LittleEndian.Uint64(header[len(magic):])
	word := mark % (2 * sealBit)
	sum := xxh3.Hash(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, word), number))
	end = int64(word % sealBit)
	switch {
	case string(header[:len(magic)]) != magic, mark != word|sum<<(endBits+1), end < headerSize:
		return 0, false, errors.New("the header is wrong")
	case end > info.Size():
		return 0, false, fmt.Errorf("the file is cut short, to %d bytes of %d", info.Size(), end)
	}
	return end, word&sealBit != 0, nil
}

// readRecords reads from the header up to byte end. A record is its length as a
// varint, its bytes, and the low half of their XXH3.
func readRecords(in *bufio.Reader, end int64, visit func(Record) error) error {
	var body []byte
	for at := int64(headerSize); at < end; {
		n, err := binary.ReadUvarint(in)
		next := at + int64(len(binary.AppendUvarint(nil, n))) + int64(n) + checksumSize
		if err != nil || n > uint64(end) || next > end {
			return fmt.Errorf("the record at byte %d has a wrong length", at)
		}
		body = slices.Grow(body[:0], int(n)+checksumSize)[:n+checksumSize]
		if _, err := io.ReadFull(in, body); err != nil {
			return err
		}
		if binary.LittleEndian.Uint32(body[n:]) != uint32(xxh3.Hash(body[:n])) {
			return fmt.Errorf("the record at byte %d has a wrong checksum", at)
		}
		record, err := parseRecord(body[:n])
		if err == nil {
			err = visit(record)
		}
		if err != nil {
			return fmt.Errorf("the record at byte %d: %w", at, err)
		}
		at = next
	}
	return nil
}
