package dense_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/array"
	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/hash"
	"github.com/fakestash/fakestash/store/list"
	"github.com/fakestash/fakestash/store/set"
	"github.com/fakestash/fakestash/store/vector"
	"github.com/fakestash/fakestash/store/zset"
)

// The values share their rules for steps and for memory, so they are tested together.

type value interface {
	store.Value
	Memory() int64
}

type editable interface {
	value
	Record(to codec.Recorder)
	Recording() bool
	Replay(r *codec.Reader)
}

func encode(v value) string {
	var w codec.Writer
	v.Encode(&w)
	return string(w.Buf)
}

// recorder keeps steps one after another.
type recorder struct{ codec.Writer }

func (r *recorder) Edit() *codec.Writer { return &r.Writer }

var collections = []store.Kind{store.List, store.Set, store.SortedSet, store.Hash, store.Array, store.Vector}

func empty(kind store.Kind) editable {
	return map[store.Kind]editable{
		store.List: new(list.List), store.Set: new(set.Set), store.SortedSet: new(zset.Set), store.Hash: new(hash.Hash),
		store.Array: new(array.Array), store.Vector: vector.New(2, vector.Euclidean),
	}[kind]
}

func clone(v editable) editable { return store.Clone(v).(editable) }

// change calls one of v's mutating methods at random.
func change(v editable, rng *rand.Rand) {
	name := strconv.Itoa(rng.IntN(400))
	op := rng.IntN(20)
	n := v.Len()
	if n == 0 {
		op = 19
	}
	pos := rng.IntN(max(n, 1))
	switch v := v.(type) {
	case *list.List:
		end := list.End(rng.IntN(2))
		element := name[1:]
		switch op {
		case 0:
			v.Pop(end)
		case 1:
			v.Set(pos, element)
		case 2:
			v.Insert(rng.IntN(n+1), element)
		case 3:
			v.Trim(min(pos, rng.IntN(3)), max(pos, n-rng.IntN(3)))
		case 4:
			v.Remove(end, element, rng.IntN(3))
		default:
			v.Push(end, element)
		}
	case *set.Set:
		switch op {
		case 0, 1:
			v.Take(pos)
		case 2, 3:
			v.Remove(name)
		default:
			v.Add(name)
		}
	case *zset.Set:
		switch op {
		case 0:
			v.RemoveAt(pos)
		case 1:
			v.RemoveRange(pos, min(n, pos+rng.IntN(4)))
		case 2, 3:
			v.Remove(name)
		default:
			v.Put(name, []float64{math.Inf(1), math.Copysign(0, -1), 1, rng.NormFloat64()}[rng.IntN(4)])
		}
	case *array.Array:
		index := rng.Uint64N(1000)
		switch {
		case op == 0:
			v.Remove(index, index+rng.Uint64N(8))
		case op == 1:
			v.Seek(index)
		case op == 2 && n < 20:
			v.Unwind(index%v.Span(), v.Run(index%v.Span(), 5))
		default:
			v.Set(index>>rng.IntN(8), name)
		}
	case *vector.Index:
		if op < 3 {
			v.Remove(name)
		} else {
			v.Put(name, []float32{rng.Float32(), float32(pos)})
		}
	case *hash.Hash:
		switch op {
		case 0, 1:
			v.Delete([]byte(name))
		case 2, 3, 4, 5:
			v.SetDeadline([]byte(v.Table().Items()[pos].Key), []int64{0, 5, hash.MaxDeadline}[rng.IntN(3)])
		case 6, 7, 8, 9:
			v.Update([]byte(name), fmt.Append(nil, pos))
		default:
			v.Set([]byte(name), fmt.Append(nil, pos))
		}
	}
}

// reordered returns v's data in a table of another order, as another value of
// Ordered would leave it. Lists and arrays have no table.
func reordered(v editable, compare func(a, b string) int) editable {
	switch v := v.(type) {
	case *set.Set:
		return set.Collect(slices.Values(slices.SortedFunc(set.Union([]*set.Set{v}), compare)))
	case *zset.Set:
		elements := slices.SortedFunc(v.Range(0, v.Len(), false), func(a, b zset.Element) int { return compare(a.Member, b.Member) })
		return zset.Collect(v.Len(), slices.Values(elements))
	case *vector.Index:
		x := vector.New(v.Dimension(), v.Metric())
		for _, id := range slices.SortedFunc(maps.Keys(maps.Collect(v.All())), compare) {
			x.Put(id, v.Get(id))
		}
		return x
	case *hash.Hash:
		var fields []string
		for _, item := range v.Table().Items() {
			fields = append(fields, item.Key)
		}
		slices.SortFunc(fields, compare)
		h := new(hash.Hash)
		for _, field := range fields {
			value, _ := v.Get([]byte(field))
			h.Set([]byte(field), []byte(value))
			h.SetDeadline([]byte(field), v.Deadline([]byte(field)))
		}
		return h
	}
	return clone(v)
}
