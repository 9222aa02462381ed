package zset_test

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/zset"
)

type model map[string]float64

func (m model) sorted() (elements []zset.Element) {
	for member, score := range m {
		elements = append(elements, zset.Element{Score: score, Member: member})
	}
	slices.SortFunc(elements, func(a, b zset.Element) int {
		return cmp.Or(cmp.Compare(a.Score, b.Score), cmp.Compare(a.Member, b.Member))
	})
	return elements
}

func decode(data []byte) (*zset.Set, error) {
	r := codec.NewReader(string(data))
	s := zset.Decode(r)
	return s, r.Close()
}

func TestAgreesWithAModel(t *testing.T) {
	for seed, members := range []int{1, 10, 200, 5000} {
		rng := rand.New(rand.NewPCG(uint64(seed), 0))
		s := new(zset.Set)
		m := model{}
		for range 20 {
			for range members {
				member := strconv.Itoa(rng.IntN(members * 2))
				if rng.IntN(3) > 0 {
					m[member] = []float64{math.Inf(-1), math.Inf(1), 0, float64(rng.IntN(50)), rng.NormFloat64()}[rng.IntN(5)]
					s.Put(member, m[member])
					continue
				}
				_, had := m[member]
				require.Equal(t, had, s.Remove(member))
				delete(m, member)
			}
			if len(m) > 0 {
				rank := rng.IntN(len(m))
				want := m.sorted()[rank]
				require.Equal(t, rank, s.Rank(want))
				require.Equal(t, want, s.RemoveAt(rank))
				delete(m, want.Member)
			}
			to := rng.IntN(len(m) + 1)
			from := rng.IntN(to + 1)
			for _, e := range m.sorted()[from:to] {
				delete(m, e.Member)
			}
			s.RemoveRange(from, to)
			requireSame(t, m, s, rng)

			var w codec.Writer
			s.Encode(&w)
			decoded, err := decode(w.Buf)
			require.NoError(t, err)
			require.True(t, slices.Equal(s.Table().Items(), decoded.Table().Items()), "scan order")
			requireSame(t, m, decoded, rng)
			s = decoded
		}
	}
}

func requireSame(t *testing.T, m model, s *zset.Set, rng *rand.Rand) {
	t.Helper()
	want := m.sorted()
	size := 0
	for _, e := range want {
		size += len(e.Member) + 8
	}
	require.Equal(t, len(want), s.Len())
	require.EqualValues(t, size, s.Size())
	require.Equal(t, want, slices.Collect(s.From(math.Inf(-1))))

	to := rng.IntN(len(want) + 1)
	from := rng.IntN(to + 1)
	part := append([]zset.Element(nil), want[from:to]...)
	require.Equal(t, part, slices.Collect(s.Range(from, to, false)))
	slices.Reverse(part)
	require.Equal(t, part, slices.Collect(s.Range(from, to, true)))
}

func TestDecodeRefusesBrokenSets(t *testing.T) {
	encode := func(count int, elements ...zset.Element) []byte {
		var w codec.Writer
		w.Count(count)
		for _, e := range elements {
			w.String(e.Member)
			w.Float(e.Score)
		}
		return w.Buf
	}
	a := zset.Element{Score: 1, Member: "a"}
	for name, data := range map[string][]byte{
		"repeated member": encode(2, a, a),
		"NaN":             encode(1, zset.Element{Score: math.NaN()}),
		"cut short":       encode(2, a),
		"huge count":      encode(math.MaxInt32, a),
	} {
		_, err := decode(data)
		assert.ErrorIs(t, err, codec.ErrMalformed, name)
	}
}

func TestPutCopiesItsMember(t *testing.T) {
	var s zset.Set
	for _, score := range []float64{1, 2} {
		name := []byte("a")
		s.Put(dense.View(name), score)
		name[0] = 'b'
		assert.Equal(t, []zset.Element{{Score: score, Member: "a"}}, slices.Collect(s.From(0)))
	}
}

func TestCombinationsAgreeWithAModel(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 300 {
		var sources []zset.Source
		var union, intersection, difference model
		for i := range 1 + rng.IntN(3) {
			source, m := randomSource(rng)
			sources = append(sources, source)
			if i == 0 {
				union = m
				intersection = maps.Clone(m)
				difference = maps.Clone(m)
				continue
			}
			maps.DeleteFunc(intersection, func(member string, _ float64) bool { _, ok := m[member]; return !ok })
			for member, score := range m {
				union[member] += score
				delete(difference, member)
				if old, ok := intersection[member]; ok {
					intersection[member] = min(old, score)
				}
			}
		}
		require.Equal(t, difference.sorted(), zset.Sorted(zset.Difference(sources)))
		require.Equal(t, intersection.sorted(), zset.Sorted(slices.Collect(zset.Intersection(sources, zset.Min))))
		require.True(t, slices.Equal(union.sorted(), zset.Sorted(zset.Union(sources, zset.Sum))))
	}
}

// randomSource returns a sorted, plain or missing source, and its weighted scores.
func randomSource(rng *rand.Rand) (zset.Source, model) {
	source := zset.Source{Weight: float64(1 + rng.IntN(3))}
	m := model{}
	members := rng.Perm(20)[:rng.IntN(20)]
	switch rng.IntN(5) {
	case 0:
	case 1:
		source.Plain = new(dense.Table[struct{}])
		for _, n := range members {
			source.Plain.Append(strconv.Itoa(n), struct{}{})
			m[strconv.Itoa(n)] = source.Weight
		}
	default:
		source.Sorted = new(dense.Table[float64])
		for _, n := range members {
			score := float64(rng.IntN(9))
			source.Sorted.Append(strconv.Itoa(n), score)
			m[strconv.Itoa(n)] = score * source.Weight
		}
	}
	return source, m
}

func TestShrunkenSetLetsGoOfItsDecodedData(t *testing.T) {
	var original zset.Set
	for i := range 1000 {
		original.Put(strconv.Itoa(i), float64(i))
	}
	var w codec.Writer
	original.Encode(&w)
	s, err := decode(w.Buf)
	require.NoError(t, err)
	address := func() *byte { return unsafe.StringData(slices.Collect(s.From(999))[0].Member) }
	shared := address()
	for range 900 {
		s.RemoveAt(0)
	}
	assert.NotSame(t, shared, address())
	assert.Equal(t, slices.Collect(original.From(900)), slices.Collect(s.From(0)))
}

func TestRemovingARangeIsLikeRemovingEachFromTheTop(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 60 {
		var each zset.Set
		for _, n := range rng.Perm(1 << rng.IntN(14)) {
			each.Put(strconv.Itoa(n), float64(n/3))
		}
		whole := each.Clone()
		for each.Len() > 0 {
			to := []int{each.Len(), 1 + rng.IntN(each.Len())}[rng.IntN(2)]
			from := []int{0, rng.IntN(to), rng.IntN(to)}[rng.IntN(3)]
			whole.RemoveRange(from, to)
			for rank := to - 1; rank >= from; rank-- {
				each.RemoveAt(rank)
			}
			require.True(t, slices.Equal(each.Table().Items(), whole.Table().Items()), "scan order")
			rank := 0
			for e := range each.From(0) {
				if whole.Rank(e) != rank {
					require.Failf(t, "wrong rank", "%v is at %d, not %d", e, whole.Rank(e), rank)
				}
				rank++
			}
			require.Len(t, slices.Collect(whole.From(0)), rank)
		}
	}
}
