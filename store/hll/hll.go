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
	headerSize = 16
	staleCache = 0x80 // in the header's last byte

	denseEncoding  = 0
	sparseEncoding = 1
	denseSize      = headerSize + registers*6/8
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
	s := make(Sketch, headerSize)
	copy(s, magic)
	s[encodingAt], s[headerSize-1] = encoding, staleCache
	return s
}

// Parse checks b, and returns it as a Sketch that shares its memory.
func Parse(b []byte) (Sketch, error) {
	s := Sketch(b)
	switch {
	case len(s) < headerSize || !bytes.HasPrefix(s, []byte(magic)) || s[encodingAt] > sparseEncoding:
		return nil, ErrNotSketch
	case s.dense() && len(s) != denseSize:
		return nil, ErrNotSketch
	case !s.dense() && !s.runsAreWhole():
		return nil, ErrCorrupt
	}
	return s, nil
}

func (s Sketch) dense() bool { return s[encodingAt] == denseEncoding }

// Add counts an element, and reports whether that changed the sketch.
func (s *Sketch) Add(element []byte) (changed bool) {
	h := murmur64(element)
	index, rank := int(h%registers), byte(bits.TrailingZeros64(h>>indexBits|1<<rankBits)+1)
	if s.dense() {
		changed = s.raiseDense(index, rank)
	} else {
		changed = s.raiseSparse(index, rank)
	}
	if changed {
		(*s)[headerSize-1] |= staleCache
	}
	return changed
}

// Count estimates the number of distinct elements. It uses a count that Redis
// has cached, but caches none, as that would make a read a write.
func (s Sketch) Count() int64 {
	if s[headerSize-1]&staleCache == 0 {
		return int64(binary.LittleEndian.Uint64(s[cacheAt:]))
	}
	var h histogram
	if s.dense() {
		for i := 0; i < registers; i += 4 {
			g := s.group(i)
			h[g&63]++
			h[g>>6&63]++
			h[g>>12&63]++
			h[g>>18&63]++
		}
	} else {
		for _, r := range s.runs() {
			h[r.rank] += r.length
		}
	}
	return h.estimate()
}

// group returns the three bytes that hold a dense register and its three neighbours.
func (s Sketch) group(index int) uint32 {
	b := s[headerSize+index/4*3:][:3]
	return uint32(b[0]) | uint32(b[1])<<8 | uint32(b[2])<<16
}

func (s Sketch) register(index int) byte { return byte(s.group(index) >> (index % 4 * 6) & 63) }

func (s Sketch) raiseDense(index int, rank byte) bool {
	old := s.register(index)
	if old >= rank {
		return false
	}
	g, b := s.group(index)+uint32(rank-old)<<(index%4*6), s[headerSize+index/4*3:]
	b[0], b[1], b[2] = byte(g), byte(g>>8), byte(g>>16)
	return true
}

// Union merges sketches. The zero Union is empty.
type Union struct {
	ranks [registers]byte
	dense bool
}

// Add merges s into the union.
func (u *Union) Add(s Sketch) {
	if s.dense() {
		u.dense = true
		for i := range u.ranks {
			u.ranks[i] = max(u.ranks[i], s.register(i))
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
	s := append(header(denseEncoding), make([]byte, denseSize-headerSize)...)
	for i, rank := range &u.ranks {
		s.raiseDense(i, rank)
	}
	return s
}
