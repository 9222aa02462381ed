package store_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/array"
	"github.com/fakestash/fakestash/store/hash"
	"github.com/fakestash/fakestash/store/jsondoc"
	"github.com/fakestash/fakestash/store/list"
	"github.com/fakestash/fakestash/store/set"
	"github.com/fakestash/fakestash/store/str"
	"github.com/fakestash/fakestash/store/stream"
	"github.com/fakestash/fakestash/store/vector"
	"github.com/fakestash/fakestash/store/zset"
)

func TestACloneIsEqualAndChangesByItself(t *testing.T) {
	for _, v := range []store.Value{
		new(str.String), new(list.List), new(set.Set), new(zset.Set), new(hash.Hash), new(stream.Stream), new(jsondoc.Doc),
		new(array.Array), vector.New(2, vector.Euclidean),
	} {
		const steps = 300
		for i := range steps {
			changeValue(t, v, i)
		}
		before := store.Encode(v)
		clone := store.Clone(v)
		require.Equal(t, before, store.Encode(clone), store.KindOf(v))
		for i := range steps {
			changeValue(t, clone, steps+i)
		}
		require.Equal(t, before, store.Encode(v), store.KindOf(v))
		for i := range steps {
			changeValue(t, v, steps+i)
		}
		require.Equal(t, store.Encode(v), store.Encode(clone), store.KindOf(v))
		require.Equal(t, v.Size(), clone.Size(), store.KindOf(v))
		require.Equal(t, v.Len(), clone.Len(), store.KindOf(v))
	}
}

// changeValue adds something to v, and changes something that an earlier step added.
func changeValue(t *testing.T, v store.Value, step int) {
	t.Helper()
	name, older := strconv.Itoa(step), strconv.Itoa(step/2)
	switch v := v.(type) {
	case *str.String:
		v.Set([]byte(name))
	case *list.List:
		v.Push(list.Left, name)
		v.Set(step/2, name)
	case *set.Set:
		v.Add(name)
		v.Remove(older)
	case *zset.Set:
		v.Put(name, float64(step%7))
		v.Put(older, float64(-step))
		v.RemoveRange(0, step%2)
	case *hash.Hash:
		v.Set([]byte(name), []byte(older))
		v.SetDeadline([]byte(name), int64(step+100))
		v.Expire(int64(step))
	case *stream.Stream:
		v.Add(stream.ID{Ms: uint64(step + 1)}, [][]byte{[]byte(name), []byte(older)})
		v.Delete(stream.ID{Ms: uint64(step / 2)}, stream.DeleteRefs)
		g := v.AddGroup(name, stream.ID{})
		g.Advance(v.LastID())
		c := g.AddConsumer(older, 1)
		c.SetActiveAt(3)
		c.Assign(v.LastID(), 2, 4)
	case *array.Array:
		v.Set(uint64(step)<<40, name)
		v.Set(uint64(step/2)<<40, name)
		v.Seek(uint64(step))
	case *vector.Index:
		v.Put(name, []float32{1, float32(step)})
		v.Put(older, []float32{float32(step), 2})
	case *jsondoc.Doc:
		var j jsondoc.Job
		root, err := jsondoc.ParsePath([]byte("$"))
		require.NoError(t, err)
		patch, err := jsondoc.Check([]byte(`{"` + name + `":{"a":[1.5,"b",true,null]},"` + older + `":{"c":` + name + `}}`))
		require.NoError(t, err)
		j.Merge(v, root, patch)
		require.NoError(t, j.Err())
	}
}
