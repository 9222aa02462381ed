package dense_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store/ranked"
)

func TestARankedTreeAgreesWithASortedSlice(t *testing.T) {
	compare := func(a, b ranked.Entry) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Text, b.Text)) }
	rng := rand.New(rand.NewPCG(3, 4))
	for name, key := range map[string]func(step int) uint64{
		"scattered":  func(int) uint64 { return rng.Uint64() },
		"tied":       func(int) uint64 { return rng.Uint64N(3) },
		"ascending":  func(step int) uint64 { return uint64(step) },
		"descending": func(step int) uint64 { return ^uint64(step) },
	} {
		rng = rand.New(rand.NewPCG(3, 4))
		var tree ranked.Tree
		var want []ranked.Entry
		const growing = 6000 // enough for three levels
		for step := 0; step < growing || len(want) > 0; step++ {
			e := ranked.Entry{Key: key(step), Text: strconv.Itoa(step)}
			rank, _ := slices.BinarySearchFunc(want, e, compare)
			if tree.Rank(e) != rank {
				t.Fatalf("%s: step %d: the rank is not %d", name, step, rank)
			}
			from := max(0, min(rng.IntN(len(want)*3/2+1)-len(want)/4, len(want)-1)) // often at an end
			to := min(from+rng.IntN(100), len(want))
			switch op := rng.IntN(200); {
			case len(want) == 0, op > 20 && step < growing:
				tree.Insert(e)
				want = slices.Insert(want, rank, e)
			case op == 0:
				tree.RemoveRange(from, to)
				want = slices.Delete(want, from, to)
			case op == 1:
				part := slices.Collect(tree.Range(from, to, true))
				slices.Reverse(part)
				require.True(t, slices.Equal(want[from:to], part), name)
				require.True(t, slices.Equal(want, slices.Collect(tree.All())), name)
				tree = tree.Clone()
			case op == 2 && step%8 == 0:
				tree = ranked.Build(want)
			case op == 3:
				want[from].Text += "!"
				tree.Replace(from, want[from])
			default:
				require.Equal(t, want[from], tree.At(from), name)
				tree.Remove(want[from])
				want = slices.Delete(want, from, from+1)
			}
		}
		require.Zero(t, tree.Len())
	}
}
