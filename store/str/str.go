// Package str holds the string value, which bitmaps and HyperLogLogs are too.
package str

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/dense"
)

const (
	short = 32   // the size up to which a new String keeps its bytes beside it
	big   = 4096 // the size from which a clone shares them
)

// String is a run of bytes that its key's writer may change in place.
//
// A big one shares them with its clone until either changes. So whoever writes to
// Bytes other than by appending must first call [String.Own].
type String struct {
	Bytes  []byte
	shared atomic.Bool // atomic because several readers may clone the string at once
}

// New returns a String that holds a copy of b.
// A short one keeps its bytes beside it, which spares each read a cache miss.
func New(b []byte) *String {
	if len(b) > short {
		return &String{Bytes: append([]byte(nil), b...)}
	}
	s := new(struct {
		String
		room [short]byte
	})
	s.Bytes = append(s.room[:0], b...)
	return &s.String
}

// Clone returns a copy that can change by itself.
func (s *String) Clone() *String {
	if len(s.Bytes) < big {
		return New(s.Bytes)
	}
	s.shared.Store(true)
	clone := s.Moved()
	clone.Bytes = slices.Clip(clone.Bytes) // the room to append stays with s
	return clone
}

// Moved returns a String that takes over the bytes of s.
func (s *String) Moved() *String {
	moved := &String{Bytes: s.Bytes}
	moved.shared.Store(s.shared.Load())
	return moved
}

// Own makes the bytes safe to change in place.
func (s *String) Own() {
	if s.shared.Load() {
		s.Bytes = slices.Clone(s.Bytes)
		s.shared.Store(false)
	}
}

// Len implements store.Value.
func (*String) Len() int { return 1 }

// Size implements store.Value.
func (s *String) Size() int64 { return int64(len(s.Bytes)) }

// Memory estimates the bytes of heap that the string takes. A reload leaves it the same.
func (s *String) Memory() int64 {
	return int64(unsafe.Sizeof(*s)) + max(short, dense.StringsMemory(1, s.Size()))
}

// Encode implements store.Value.
func (s *String) Encode(w *codec.Writer) { w.Bytes(s.Bytes) }

// Decode reads what Encode wrote.
func Decode(r *codec.Reader) *String { return New([]byte(r.String())) }

// Set makes the string a copy of b. It keeps its memory unless most of that would go unused.
func (s *String) Set(b []byte) {
	const slack = 32
	if len(b) > cap(s.Bytes) || cap(s.Bytes) > 2*len(b)+slack || s.shared.Load() {
		s.Bytes = nil
		s.shared.Store(false)
	}
	s.Bytes = append(s.Bytes[:0], b...)
}

// Pad appends zero bytes until the string is at least size bytes long.
func (s *String) Pad(size int) {
	switch {
	case size > 2*cap(s.Bytes): // fresh memory is zero already, where append would write to every page
		padded := make([]byte, size)
		copy(padded, s.Bytes)
		s.Bytes = padded
	case size > len(s.Bytes):
		s.Bytes = append(s.Bytes, make([]byte, size-len(s.Bytes))...)
	}
}
