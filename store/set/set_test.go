package set_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/set"
)

func members(s *set.Set) (all []string) {
	for pos := range s.Len() {
		all = append(all, s.At(pos))
	}
	return all
}

func TestAgreesWithAMap(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	s := new(set.Set)
	model := map[string]bool{}
	for step := range 10_000 {
		member := strconv.Itoa(rng.IntN(400))
		switch op := rng.IntN(10); {
		case op < 6 || s.Len() == 0:
			require.Equal(t, !model[member], s.Add(member))
			model[member] = true
		case op < 9:
			require.Equal(t, model[member], s.Remove(member))
			delete(model, member)
		default:
			member = s.Take(rng.IntN(s.Len()))
			require.True(t, model[member])
			delete(model, member)
		}
		require.Equal(t, model[member], s.Has(member))
		if step%1000 == 999 {
			var w codec.Writer
			s.Encode(&w)
			r := codec.NewReader(string(w.Buf))
			decoded := set.Decode(r)
			require.NoError(t, r.Close())
			require.Equal(t, members(s), members(decoded))
			require.ElementsMatch(t, slices.Collect(maps.Keys(model)), members(s))
			require.EqualValues(t, len(strings.Join(members(s), "")), s.Size())
			require.Equal(t, s.Size(), decoded.Size())
			s = decoded
		}
	}
}

func TestOperationsMeetTheirDefinitions(t *testing.T) {
	const universe = 40
	rng := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		pool := []*set.Set{{}, {}, {}, {}}
		for _, s := range pool {
			for range rng.IntN(1 << rng.IntN(8)) {
				s.Add(strconv.Itoa(rng.IntN(universe)))
			}
		}
		sets := make([]*set.Set, 1+rng.IntN(4))
		for i := range sets {
			sets[i] = pool[rng.IntN(len(pool))]
		}
		var inAll, inAny, inFirstOnly []string
		for i := range universe {
			member := strconv.Itoa(i)
			holders := len(slices.DeleteFunc(slices.Clone(sets), func(s *set.Set) bool { return !s.Has(member) }))
			if holders == len(sets) {
				inAll = append(inAll, member)
			}
			if holders > 0 {
				inAny = append(inAny, member)
			}
			if holders == 1 && sets[0].Has(member) {
				inFirstOnly = append(inFirstOnly, member)
			}
		}
		require.ElementsMatch(t, inAll, slices.Collect(set.Intersection(sets)))
		require.ElementsMatch(t, inAny, slices.Collect(set.Union(sets)))
		require.ElementsMatch(t, inFirstOnly, slices.Collect(set.Difference(sets)))
	}
}

func TestDecodeRefusesBrokenData(t *testing.T) {
	for _, data := range []string{"\x02\x01a\x01a", "\x02\x01a"} {
		r := codec.NewReader(data)
		set.Decode(r)
		require.ErrorIs(t, r.Close(), codec.ErrMalformed, "%q", data)
	}
}
