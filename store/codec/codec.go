// Package codec holds the primitives in which values are written to disk and
// into DUMP payloads. The bytes outlive releases, so their meaning never changes.
package codec

import (
	"encoding/binary"
	"errors"
	"math"
)

// ErrMalformed reports bytes that no [Writer] produced.
var ErrMalformed = errors.New("malformed data")

// Writer appends primitives to Buf.
type Writer struct{ Buf []byte }

// Uint appends n as a varint.
func (w *Writer) Uint(n uint64) { w.Buf = binary.AppendUvarint(w.Buf, n) }

// Int appends n as a zigzag varint.
func (w *Writer) Int(n int64) { w.Buf = binary.AppendVarint(w.Buf, n) }

// Count appends the number of elements that follow. Each must take a byte or more.
func (w *Writer) Count(n int) { w.Uint(uint64(n)) }

// Float appends the eight bytes of f.
func (w *Writer) Float(f float64) {
	w.Buf = binary.LittleEndian.AppendUint64(w.Buf, math.Float64bits(f))
}

// String appends s after its length.
func (w *Writer) String(s string) {
	w.Count(len(s))
	w.Buf = append(w.Buf, s...)
}

// Bytes appends b as String would.
func (w *Writer) Bytes(b []byte) {
	w.Count(len(b))
	w.Buf = append(w.Buf, b...)
}

// Reader reads primitives back. After the first fault every read gives zero,
// so a decoder checks nothing until the end.
type Reader struct {
	rest   string
	failed bool
}

// NewReader reads from data. The strings it returns share data's memory.
func NewReader(data string) *Reader { return &Reader{rest: data} }

// Fail marks the data as malformed, for a decoder that finds a broken invariant.
func (r *Reader) Fail() { r.rest, r.failed = "", true }

// Failed reports whether a fault has been found.
func (r *Reader) Failed() bool { return r.failed }

// More reports whether data remains, for a sequence that has no count.
func (r *Reader) More() bool { return r.rest != "" }

// Close returns [ErrMalformed] unless all the data was read without a fault.
func (r *Reader) Close() error {
	if r.failed || r.rest != "" {
		return ErrMalformed
	}
	return nil
}

// Uint reads what [Writer.Uint] wrote.
func (r *Reader) Uint() uint64 {
	var n uint64
	for i := range min(len(r.rest), binary.MaxVarintLen64) {
		b := r.rest[i]
		n |= uint64(b&0x7f) << (7 * i)
		if b < 0x80 {
			r.rest = r.rest[i+1:]
			return n
		}
	}
	r.Fail()
	return 0
}

// Int reads what [Writer.Int] wrote.
func (r *Reader) Int() int64 {
	n := r.Uint()
	return int64(n>>1) ^ -int64(n&1)
}

// Count reads a number of elements. It is never more than the bytes that
// remain, so it is safe to allocate by.
func (r *Reader) Count() int {
	n := r.Uint()
	if n > uint64(len(r.rest)) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Float reads what [Writer.Float] wrote.
func (r *Reader) Float() float64 {
	if len(r.rest) < 8 {
		r.Fail()
		return 0
	}
	return math.Float64frombits(binary.LittleEndian.Uint64([]byte(r.take(8))))
}

// String reads what [Writer.String] or [Writer.Bytes] wrote.
func (r *Reader) String() string { return r.take(r.Count()) }

func (r *Reader) take(n int) string {
	s := r.rest[:n]
	r.rest = r.rest[n:]
	return s
}
