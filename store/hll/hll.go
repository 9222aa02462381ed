// Package hll holds HyperLogLogs, as strings in Redis's format. With the same
// hash and estimator, they give Redis's counts and can be moved to and from it.
//
// A header of 16 bytes holds "HYLL", the encoding, and a cached count. The
// registers follow, dense (six bits each) or sparse (in runs).
package hll

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
)

const (
	indexBits = 14
	registers = 1 << indexBits
	rankBits  = 64 - indexBits

	magic      = "HYLL"
	encodingAt = 4
	cacheAt    = 8
	// HeaderSize is the number of bytes before the registers.
	HeaderSize = 16
	staleCache = 0x80 // in the header's last byte

	denseEncoding  = 0
	sparseEncoding = 1
	denseSize      = HeaderSize + registers*6/8
)

// Errors for a string that is no HyperLogLog, in Redis's words.
var (
	ErrNotSketch = errors.New("WRONGTYPE Key is not a valid HyperLogLog string value.")
	ErrCorrupt   = errors.New("INVALIDOBJ Corrupted HLL object detected")
)

// Sketch is a well-formed HyperLogLog.
type Sketch []byte

// New returns an empty Sketch.
func New() Sketch { return appendRun(header(sparseEncoding), run{0, registers}) }

func header(encoding byte) Sketch {
	s := make(Sketch, HeaderSize)
	copy(s, magic)
	s[encodingAt], s[HeaderSize-1] = encoding, staleCache
	return s
}

// Parse checks b, and returns it as a Sketch that shares its memory.
func Parse(b []byte) (Sketch, error) {
	s := Sketch(b)
	switch {
	case len(s) < HeaderSize || !bytes.HasPrefix(s, []byte(magic)) || s[encodingAt] > sparseEncoding:
		return nil, ErrNotSketch
	case s.Dense() && len(s) != denseSize:
		return nil, ErrNotSketch
	case !s.Dense() && !s.runsAreWhole():
		return nil, ErrCorrupt
	}
	return s, nil
}

// Dense reports whether each register has a fixed place.
func (s Sketch) Dense() bool { return s[encodingAt] == denseEncoding }

// Add counts an element, and reports whether that changed the sketch.
func (s *Sketch) Add(element []byte) (changed bool) { return s.raise(place(element)) }

// AddAll is Add for each element. A sparse sketch is walked to find a register,
// so for many elements a copy of the registers rules out those that change nothing.
func (s *Sketch) AddAll(elements [][]byte) (changed bool) {
	const few = 64
	var known *Union
	if len(elements) > few && !s.Dense() {
		known = new(Union)
		known.Add(*s)
	}
	for _, element := range elements {
		index, rank := place(element)
		if known != nil {
			if known.ranks[index] >= rank {
				continue
			}
			known.ranks[index] = rank
		}
		changed = s.raise(index, rank) || changed
	}
	return changed
}

// place returns an element's register, and the rank that it asks of it.
func place(element []byte) (index int, rank byte) {
	h := murmur64(element)
	return int(h % registers), byte(bits.TrailingZeros64(h>>indexBits|1<<rankBits) + 1)
}

func (s *Sketch) raise(index int, rank byte) (changed bool) {
	if s.Dense() {
		changed = s.raiseDense(index, rank)
	} else {
		changed = s.raiseSparse(index, rank)
	}
	if changed {
		(*s)[HeaderSize-1] |= staleCache
	}
	return changed
}

// Count estimates the number of distinct elements. It uses a count that Redis
// has cached, but caches none, as that would make a read a write.
func (s Sketch) Count() int64 {
	if s[HeaderSize-1]&staleCache == 0 {
		return int64(binary.LittleEndian.Uint64(s[cacheAt:]))
	}
	var h histogram
	if s.Dense() {
		var lanes [4]histogram // so that no increment waits for the one before
		for b := s[HeaderSize:]; len(b) >= octetSize; b = b[octetSize:] {
			o := loadOctet(b)
			lanes[0][o&63]++
			lanes[1][o>>6&63]++
			lanes[2][o>>12&63]++
			lanes[3][o>>18&63]++
			lanes[0][o>>24&63]++
			lanes[1][o>>30&63]++
			lanes[2][o>>36&63]++
			lanes[3][o>>42&63]++
		}
		for rank := range h {
			h[rank] = lanes[0][rank] + lanes[1][rank] + lanes[2][rank] + lanes[3][rank]
		}
	} else {
		for _, r := range s.runs() {
			h[r.rank] += r.length
		}
	}
	return h.estimate()
}

// Union merges sketches. The zero Union is empty.
type Union struct {
	ranks [registers]byte
	dense bool
}

// Add merges s into the union.
func (u *Union) Add(s Sketch) {
	if s.Dense() {
		u.dense = true
		ranks := u.ranks[:]
		for b := s[HeaderSize:]; len(b) >= octetSize && len(ranks) >= 8; b, ranks = b[octetSize:], ranks[8:] {
			binary.LittleEndian.PutUint64(ranks, maxOfEachByte(binary.LittleEndian.Uint64(ranks), unpack(loadOctet(b))))
		}
		return
	}
	for first, r := range s.runs() {
		for i := first; r.rank > 0 && i < first+r.length; i++ {
			u.ranks[i] = max(u.ranks[i], r.rank)
		}
	}
}

// Sketch returns the union, which is sparse if all its parts were and it is small.
func (u *Union) Sketch() Sketch {
	if !u.dense {
		if s := encodeSparse(&u.ranks); len(s) <= maxSparseSize {
			return s
		}
	}
	s := append(header(denseEncoding), make([]byte, denseSize-HeaderSize)...)
	ranks := u.ranks[:]
	for b := s[HeaderSize:]; len(b) >= octetSize && len(ranks) >= 8; b, ranks = b[octetSize:], ranks[8:] {
		storeOctet(b, pack(binary.LittleEndian.Uint64(ranks)))
	}
	return s
}
