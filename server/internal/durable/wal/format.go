// Package wal keeps the data directory's log: checksummed records in a sequence
// of numbered files, called segments. What a record means is its writer's business.
//
// A record survives the process once it is appended, and a power cut once it is
// synced, about half a second later. What is read back is always a prefix of what
// was appended.
//
// # Format
//
// The segments are named log-00000001 and so on. Numbers are little-endian.
//
//	segment  "fstshwal", the mark (8 bytes), frames, and perhaps a torn tail
//	mark     the low 40 bits are an offset in the file; the high 24 are the low bits
//	         of the XXH3 of that offset and the segment's number, 8 bytes each
//	frame    the record's length plus one (a varint), the record, a checksum (4 bytes)
//	checksum the low 32 bits of: the record's XXH3, plus the frame's offset, plus
//	         the segment's number times 0x9e3779b1
//
// So zeros are not a frame, and a frame is valid only where it was written. The
// frame of an empty record is the seal: it ends a segment, and says that the
// next one exists.
//
// The mark says how far the segment is known to be synced, and moves only after
// the sync. A fault before it is damage. Past it, frames count until the first
// that is not valid, and the rest is a torn tail.
//
// The log ends with the first segment that has no seal. A segment's mark first
// moves when all before it are synced to their seals. So a segment after the end
// is ignored, unless its mark has moved, which is damage.
//
// A disk is trusted to write a sector whole or not at all.
package wal

import (
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"
)

const (
	magic        = "fstshwal"
	checksumSize = 4
	offsetBits   = 40

	// HeaderSize is the size of a segment without records.
	HeaderSize = 16
)

func header(number uint64) []byte {
	return binary.LittleEndian.AppendUint64([]byte(magic), mark(number, HeaderSize))
}

// mark is one word, so that one store moves it.
func mark(number uint64, synced int64) uint64 {
	var b [16]byte
	binary.LittleEndian.PutUint64(b[:], uint64(synced))
	binary.LittleEndian.PutUint64(b[8:], number)
	return uint64(synced) | xxh3.Hash(b[:])<<offsetBits
}

// checksum takes the record's hash, so that an append can compute that before it locks.
func checksum(hash, number uint64, offset int64) uint32 {
	return uint32(hash + uint64(offset) + number*0x9e3779b1)
}

func frameSize(record []byte) int64 {
	lengthSize := (bits.Len(uint(len(record)+1)) + 6) / 7
	return int64(lengthSize + len(record) + checksumSize)
}
