package dense_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/array"
	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/hash"
	"github.com/fakestash/fakestash/store/list"
	"github.com/fakestash/fakestash/store/set"
	"github.com/fakestash/fakestash/store/vector"
	"github.com/fakestash/fakestash/store/zset"
)

// replay applies steps from a buffer that it then wipes, as a log reuses its own.
func replay(v editable, steps string) error {
	buffer := []byte(steps)
	defer clear(buffer)
	r := codec.NewReader(dense.View(buffer))
	for r.More() {
		v.Replay(r)
	}
	return r.Close()
}

func TestReplayRepeatsEveryChange(t *testing.T) {
	for _, kind := range collections {
		rng := rand.New(rand.NewPCG(1, uint64(kind)))
		v, twin := empty(kind), empty(kind)
		for range 60 {
			backward := reordered(v, func(a, b string) int { return strings.Compare(b, a) })
			var steps recorder
			v.Record(&steps)
			for range 40 {
				change(v, rng)
			}
			require.False(t, clone(v).Recording())
			v.Record(nil)

			require.NoError(t, replay(twin, string(steps.Buf)))
			require.Equal(t, encode(v), encode(twin), kind)
			require.Equal(t, v.Memory(), clone(twin).Memory(), kind)
			require.NoError(t, replay(backward, string(steps.Buf)))
			require.Equal(t, encode(reordered(v, strings.Compare)), encode(reordered(backward, strings.Compare)), kind)
		}
		require.Greater(t, v.Len(), dense.Ordered, kind)
	}
}

func TestStepsAreFrozen(t *testing.T) {
	var steps recorder
	recorded := func() string {
		defer func() { steps.Buf = nil }()
		return string(steps.Buf)
	}
	l := new(list.List)
	s := new(set.Set)
	z := new(zset.Set)
	h := new(hash.Hash)
	for i := range 10_000 {
		l.Push(list.Right, "e")
		z.Put(strconv.Itoa(i), 0)
	}
	for _, v := range []editable{l, s, z, h} {
		v.Record(&steps)
	}

	l.Push(list.Left, "a")
	l.Pop(list.Right)
	l.Set(2, "b")
	l.Insert(3, "c")
	l.Trim(1, 9)
	l.Remove(list.Right, "e", 0)
	l.Remove(list.Left, "absent", 0)
	require.Equal(t, "\x01\x00\x01a"+"\x02\x01"+"\x03\x02\x01b"+"\x04\x03\x01c"+"\x05\x01\x09"+"\x06\x01\x01e\x06", recorded())

	s.Add("a")
	s.Add("a")
	s.Take(0)
	s.Remove("a")
	require.Equal(t, "\x01\x01a"+"\x02\x01a", recorded())

	z.Put("a", 2)
	z.RemoveAt(0)
	z.RemoveRange(1, 10_000)
	require.Equal(t, "\x01\x01a\x00\x00\x00\x00\x00\x00\x00\x40"+"\x02\x010"+"\x03\x01\x90\x4e", recorded())

	h.Set([]byte("a"), []byte("v"))
	h.Update([]byte("b"), []byte("w"))
	h.Delete([]byte("a"))
	h.SetDeadline([]byte("b"), 7)
	h.Expire(7)
	require.Equal(t, "\x01\x01a\x01v"+"\x02\x01b\x01w"+"\x03\x01a"+"\x04\x01b\x07", recorded())

	a := new(array.Array)
	a.Record(&steps)
	a.Set(2, "a")
	a.Set(5, "b")
	a.Remove(4, 1)
	a.Remove(4, 1)
	a.Unwind(5, 1)
	a.Seek(7)
	require.Equal(t, "\x01\x02\x01a"+"\x01\x05\x01b"+"\x02\x01\x04"+"\x04\x05\x01"+"\x03\x07", recorded())
	a.Set(3, "c")
	require.Equal(t, "\x07\x02"+"\x00\x01b"+"\x02\x01c", encode(a))

	x := vector.New(1, vector.Dot)
	x.Record(&steps)
	steps.Buf = nil
	x.Put("a", []float32{1})
	require.Equal(t, "\x01\x02\x01"+"\x01a\x04\x00\x00\x80\x3f", encode(x))
	x.Remove("a")
	require.Equal(t, "\x01\x01a\x04\x00\x00\x80\x3f"+"\x02\x01a", recorded())
}

func TestReplayRefusesStepsThatDoNotFit(t *testing.T) {
	const huge = "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"
	for kind, steps := range map[store.Kind][]string{ // the first adds "a"
		store.List: {"\x01\x00\x01a", "\x01\x02\x01a", "\x02\x02", "\x02\x00\x02\x00", "\x03\x01\x00", "\x04\x02\x00",
			"\x04" + huge + "\x00", "\x05\x01\x00", "\x05\x00\x02", "\x06\x00\x01b\x01", "\x06\x00\x01a\x00", "\x06\x00\x01a" + huge},
		store.Array: {"\x01\x01\x01a", "\x01" + huge + "\x00", "\x02\x02\x03", "\x02\x01\x00", "\x02\x00" + huge,
			"\x04\x02\x00", "\x04\x00\x01", "\x04\x01\x02", "\x04\x01" + huge},
		store.Vector: {"\x01\x01a\x0812345678", "\x01\x01a\x041234", "\x01\x01a\x081234\x00\x00\x80\x7f", "\x02\x01b"},
		store.Set:    {"\x01\x01a", "\x01\x01a", "\x02\x01b"},
		store.SortedSet: {"\x01\x01a12345678", "\x01\x01a\xff\xff\xff\xff\xff\xff\xff\xff", "\x02\x01b", "\x03\x00\x02",
			"\x03\x01\x00", "\x03\x00" + huge},
		store.Hash: {"\x01\x01a\x00", "\x03\x01b", "\x04\x01b\x01", "\x04\x01a" + huge},
	} {
		for _, step := range append(steps[1:], "\x00\x00", "\x63\x00") {
			v := empty(kind)
			require.NoError(t, replay(v, steps[0]))
			require.ErrorIs(t, replay(v, step), codec.ErrMalformed, "%v %q", kind, step)
		}
	}
}

func TestReplaySurvivesBrokenSteps(t *testing.T) {
	for _, kind := range collections {
		rng := rand.New(rand.NewPCG(2, uint64(kind)))
		v := empty(kind)
		for range 200 {
			before := clone(v)
			var step recorder
			v.Record(&step)
			change(v, rng)
			for i := range step.Buf {
				cut := codec.NewReader(string(step.Buf[:i]))
				before.Replay(cut)
				require.True(t, cut.Failed(), "%v %q", kind, step.Buf[:i])

				wrong := slices.Clone(step.Buf)
				wrong[i] = byte(rng.IntN(1 << rng.IntN(9)))
				require.NotPanics(t, func() { _ = replay(clone(before), string(wrong)) }, "%v %q", kind, wrong)
			}
			require.NoError(t, replay(before, string(step.Buf)))
			require.Equal(t, encode(v), encode(before), "a step that is cut short changes nothing")
		}
	}
}

func TestTheCallerCanChooseTheOrderOfRemoval(t *testing.T) {
	for _, n := range []int{4, dense.Ordered, 3 * dense.Ordered} {
		for order, second := range map[bool]int{true: 2, false: n - 1} {
			s := new(set.Set)
			for i := range n {
				s.Add(strconv.Itoa(i))
			}
			require.Equal(t, "1", s.TakeKeeping(1, order))
			require.Equal(t, strconv.Itoa(second), s.At(1))
			for pos := range s.Len() {
				require.Equal(t, pos, s.Table().Position(s.At(pos)))
			}
		}
	}
}
