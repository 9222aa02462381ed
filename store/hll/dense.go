package hll

import "encoding/binary"

// A dense sketch is worked on in octets: eight registers of six bits, the first
// in the lowest bits.
const octetSize = 6

func loadOctet(b []byte) uint64 {
	return uint64(binary.LittleEndian.Uint16(b[4:]))<<32 | uint64(binary.LittleEndian.Uint32(b))
}

func storeOctet(b []byte, o uint64) {
	binary.LittleEndian.PutUint16(b[4:], uint16(o>>32))
	binary.LittleEndian.PutUint32(b, uint32(o))
}

// unpack gives each register of an octet its own byte, by moving apart halves,
// then quarters, then eighths.
func unpack(o uint64) uint64 {
	o = o&0xffffff | o>>24<<32
	o = o&0x00000fff_00000fff | o<<4&0x0fff0000_0fff0000
	return o&0x003f003f_003f003f | o<<2&0x3f003f00_3f003f00
}

// pack is the inverse of unpack.
func pack(ranks uint64) uint64 {
	ranks = ranks&0x003f003f_003f003f | ranks&0x3f003f00_3f003f00>>2
	ranks = ranks&0x00000fff_00000fff | ranks&0x0fff0000_0fff0000>>4
	return ranks&0xffffff | ranks>>32<<24
}

// maxOfEachByte needs bytes below 128, so that no subtraction borrows from its neighbour.
func maxOfEachByte(a, b uint64) uint64 {
	const highBits = 0x80808080_80808080
	whereA := ((a | highBits) - b) & highBits >> 7 * 0xff
	return a&whereA | b&^whereA
}

func (s Sketch) raiseDense(index int, rank byte) bool {
	b, shift := s[HeaderSize+index/8*octetSize:], index%8*6
	o := loadOctet(b)
	old := byte(o >> shift & 63)
	if old < rank {
		storeOctet(b, o+uint64(rank-old)<<shift)
	}
	return old < rank
}

// DensePlace returns the bytes of a dense sketch, beyond its header, that adding an element may change.
func DensePlace(element []byte) (from, to int64) {
	index, _ := place(element)
	from = int64(HeaderSize + index/8*octetSize)
	return from, from + octetSize
}
