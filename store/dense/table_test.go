package dense

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// churn changes a table and a map in the same way.
type churn struct {
	table Table[int]
	model map[string]int
	rng   *rand.Rand
	added int
}

func newChurn(seed uint64) *churn {
	return &churn{model: map[string]int{}, rng: rand.New(rand.NewPCG(seed, 0))}
}

// toward adds or removes one item, tending to a size, and returns the key that it removed.
func (c *churn) toward(size int) (removed string) {
	if c.table.Len() == 0 || c.table.Len() < size == (c.rng.IntN(5) > 0) {
		c.added++
		key := strconv.Itoa(c.added)
		c.table.Append(key, c.added)
		c.model[key] = c.added
		return ""
	}
	pos := c.rng.IntN(c.table.Len())
	removed = c.table.Items()[pos].Key
	c.table.Remove(pos)
	delete(c.model, removed)
	return removed
}

func TestFollowsAMap(t *testing.T) {
	for seed := range uint64(5) {
		c := newChurn(seed)
		for _, size := range []int{unindexed, Ordered, 1000, 3, 300, 0} {
			c.table.Grow(c.rng.IntN(3) * 20)
			for step := range 2000 {
				if removed := c.toward(size); c.table.Find(removed) != nil {
					t.Fatalf("seed %d: %q was removed, but is found", seed, removed)
				}
				if step%100 != 0 {
					continue
				}
				found := map[string]int{}
				for pos, item := range c.table.Items() {
					require.Equal(t, pos, c.table.Position(item.Key), "seed %d", seed)
					found[item.Key] = c.table.Find(item.Key).Value
				}
				require.Equal(t, c.model, found, "seed %d", seed)
			}
		}
	}
}

func TestSmallTablesKeepInsertionOrder(t *testing.T) {
	c := newChurn(1)
	for range 5000 {
		c.toward(Ordered - 20)
		require.True(t, slices.IsSortedFunc(c.table.Items(), func(a, b Item[int]) int { return a.Value - b.Value }))
	}
}

func TestAScanMissesNothingThatStays(t *testing.T) {
	for seed := range uint64(200) {
		c := newChurn(seed)
		for size := c.rng.IntN(600); c.table.Len() < size; {
			c.toward(size)
		}
		unseen := maps.Clone(c.model)
		size := c.rng.IntN(600)
		for cursor, more := uint64(0), true; more; more = cursor != 0 {
			count := 1 + c.rng.IntN(20)
			var page []Item[int]
			page, cursor = c.table.Page(cursor, count)
			require.LessOrEqual(t, len(page), count)
			for _, item := range page {
				delete(unseen, item.Key)
			}
			for range c.rng.IntN(30) {
				delete(unseen, c.toward(size))
			}
		}
		require.Empty(t, unseen, "seed %d", seed)
	}
}

func TestRemovalGivesMemoryBack(t *testing.T) {
	c := newChurn(1)
	for c.table.Len() < 5000 {
		c.toward(5000)
	}
	for c.table.Len() > 10 {
		c.toward(0)
	}
	require.Less(t, cap(c.table.items), 100)
	require.Less(t, len(c.table.index), 200)
}
