// Package vector holds the vector index: vectors of one dimension by id, searched exactly.
package vector

import (
	"encoding/binary"
	"iter"
	"math"
	"strings"
	"unsafe"

	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/dense"
)

const (
	// MaxDimension is the most elements that a vector can have.
	MaxDimension = 32_768
	// ElementSize is the bytes of one element.
	ElementSize = 4
)

// Index maps ids to vectors. It copies each id that it keeps.
type Index struct {
	codec.Edits
	dimension int
	metric    Metric
	points    dense.Table[point]
	idSize    int64
}

// point is a vector and its squared length. Its elements never change, so clones share them.
type point struct {
	elements []float32
	square   float64
}

func pointOf(elements []float32) point { return point{elements, dot(elements, elements)} }

// New returns an empty index. The dimension is from 1 to [MaxDimension].
func New(dimension int, metric Metric) *Index { return &Index{dimension: dimension, metric: metric} }

// Clone returns a copy that can change by itself.
func (x *Index) Clone() *Index {
	return &Index{dimension: x.dimension, metric: x.metric, points: x.points.Clone(), idSize: x.idSize}
}

// Dimension returns the number of elements in each vector.
func (x *Index) Dimension() int { return x.dimension }

// Metric returns how vectors are compared.
func (x *Index) Metric() Metric { return x.metric }

// Len returns the number of vectors.
func (x *Index) Len() int { return x.points.Len() }

// Size returns the bytes of all ids and vectors.
func (x *Index) Size() int64 { return x.idSize + int64(x.Len())*int64(x.dimension)*ElementSize }

// Memory estimates the bytes of heap that the index takes. A reload leaves it the same.
func (x *Index) Memory() int64 {
	return int64(unsafe.Sizeof(*x)) + x.points.Memory() + dense.StringsMemory(2*x.Len(), x.Size())
}

// Get returns the vector with an id, for reading only, or nil.
func (x *Index) Get(id string) []float32 {
	if item := x.points.Find(id); item != nil {
		return item.Value.elements
	}
	return nil
}

// All yields each id and its vector, for reading only.
func (x *Index) All() iter.Seq2[string, []float32] {
	return func(yield func(string, []float32) bool) {
		for _, item := range x.points.Items() {
			if !yield(item.Key, item.Value.elements) {
				return
			}
		}
	}
}

// Put keeps a vector of the index's dimension, which must not change afterwards. It reports whether the id is new.
func (x *Index) Put(id string, v []float32) bool {
	if x.Recording() {
		writePoint(x.Step(stepPut), id, v)
	}
	return x.keep(id, v)
}

func (x *Index) keep(id string, v []float32) bool {
	item, added := x.points.Ensure(id)
	item.Value = pointOf(v)
	if added {
		item.Key = strings.Clone(id)
		x.idSize += int64(len(id))
	}
	return added
}

// Remove removes the vector with an id, and reports whether there was one.
func (x *Index) Remove(id string) bool {
	pos := x.points.Position(id)
	if pos < 0 {
		return false
	}
	x.points.RemoveKeeping(pos, false)
	x.idSize -= int64(len(id))
	if x.Recording() {
		x.Step(stepRemove).String(id)
	}
	return true
}

// FromBytes reads little-endian 32-bit floats.
func FromBytes(blob string) []float32 {
	v := make([]float32, len(blob)/ElementSize)
	for i := range v {
		v[i] = math.Float32frombits(binary.LittleEndian.Uint32([]byte(blob[i*ElementSize:][:ElementSize])))
	}
	return v
}

// Finite reports whether v is free of NaN and infinities.
func Finite(v []float32) bool { return dot(v, v) <= math.MaxFloat64 }

func writePoint(w *codec.Writer, id string, v []float32) {
	w.String(id)
	w.Count(len(v) * ElementSize)
	for _, element := range v {
		w.Buf = binary.LittleEndian.AppendUint32(w.Buf, math.Float32bits(element))
	}
}

func (x *Index) readPoint(r *codec.Reader) (id string, v []float32) {
	id, blob := r.String(), r.String()
	v = FromBytes(blob)
	if len(blob) != x.dimension*ElementSize || !Finite(v) {
		r.Fail()
	}
	return id, v
}

// Encode writes the settings, and then each id and its vector.
func (x *Index) Encode(w *codec.Writer) {
	w.Uint(uint64(x.dimension))
	w.Uint(uint64(x.metric))
	w.Count(x.Len())
	for id, v := range x.All() {
		writePoint(w, id, v)
	}
}

// Decode reads what [Index.Encode] wrote. It keeps none of r's memory.
func Decode(r *codec.Reader) *Index {
	dimension, metric := r.Uint(), r.Uint()
	if dimension < 1 || dimension > MaxDimension || metric > uint64(Dot) {
		r.Fail()
		return new(Index)
	}
	x := New(int(dimension), Metric(metric))
	for range r.Count() {
		id, v := x.readPoint(r)
		if r.Failed() || !x.keep(id, v) {
			r.Fail()
			break
		}
	}
	return x
}
