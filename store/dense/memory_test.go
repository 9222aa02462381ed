package dense_test

import (
	"encoding/binary"
	"runtime"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fakestash/fakestash/store/array"
	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/hash"
	"github.com/fakestash/fakestash/store/list"
	"github.com/fakestash/fakestash/store/set"
	"github.com/fakestash/fakestash/store/str"
	"github.com/fakestash/fakestash/store/vector"
	"github.com/fakestash/fakestash/store/zset"
)

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// heapOf measures a value, over enough copies to drown the noise.
func heapOf(estimate int64, build func() value) float64 {
	copies := make([]value, 1+(256<<10)/estimate)
	before := liveHeap()
	for i := range copies {
		copies[i] = build()
	}
	used := liveHeap() - before
	runtime.KeepAlive(build)
	runtime.KeepAlive(copies)
	return float64(used) / float64(len(copies))
}

// filled returns a function that builds a T of n distinct elements of one size.
func filled[T any, P interface {
	*T
	value
}](add func(v P, element []byte)) func(n, size int) value {
	return func(n, size int) value {
		v := P(new(T))
		element := make([]byte, size)
		for i := range n {
			binary.LittleEndian.PutUint32(element, uint32(i))
			add(v, element)
		}
		return v
	}
}

func TestMemoryIsNearTheRealHeap(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow, and under the race detector the heap pads small strings")
	}
	decodeHash := func(r *codec.Reader) value { return hash.Decode(r) }
	for name, kind := range map[string]struct {
		build  func(n, size int) value
		decode func(r *codec.Reader) value
	}{
		"string": {
			func(n, size int) value { return str.New(make([]byte, n*size)) },
			func(r *codec.Reader) value { return str.Decode(r) },
		},
		"list": {
			filled(func(l *list.List, e []byte) { l.Push(list.Right, dense.View(e)) }),
			func(r *codec.Reader) value { return list.Decode(r) },
		},
		"set": {
			filled(func(s *set.Set, e []byte) { s.Add(dense.View(e)) }),
			func(r *codec.Reader) value { return set.Decode(r) },
		},
		"zset": {
			filled(func(z *zset.Set, e []byte) { z.Put(dense.View(e), 0) }),
			func(r *codec.Reader) value { return zset.Decode(r) },
		},
		"array": {
			filled(func(a *array.Array, e []byte) { a.Set(uint64(a.Len())*0x9e3779b97f4a7c15, dense.View(e)) }),
			func(r *codec.Reader) value { return array.Decode(r) },
		},
		"vector": {
			func(n, size int) value {
				x := vector.New(size/vector.ElementSize, vector.Euclidean)
				for i := range n {
					x.Put(strconv.Itoa(i), make([]float32, x.Dimension()))
				}
				return x
			},
			func(r *codec.Reader) value { return vector.Decode(r) },
		},
		"hash": {filled(func(h *hash.Hash, e []byte) { h.Set(e[:4], e) }), decodeHash},
		"hash with deadlines": {filled(func(h *hash.Hash, e []byte) {
			h.Set(e, nil)
			h.SetDeadline(e, 1)
		}), decodeHash},
	} {
		for _, n := range []int{1, 5, 40, 300, 10_000} {
			for _, size := range []int{4, 33, 300} {
				v := kind.build(n, size)
				data := []byte(encode(v))
				reload := func() value { return kind.decode(codec.NewReader(string(data))) }
				assert.Equal(t, v.Memory(), reload().Memory())
				for how, build := range map[string]func() value{"built": func() value { return kind.build(n, size) }, "reloaded": reload} {
					ratio := float64(v.Memory()) / heapOf(v.Memory(), build)
					assert.Less(t, max(ratio, 1/ratio), 1.5, "%s, %d x %d bytes, %s", name, n, size, how)
				}
			}
		}
	}
}
