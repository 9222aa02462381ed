package store_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/str"
)

// Every total must equal what a walk of the keys finds, after any operations.
func TestTotalsFollowTheKeys(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var keys store.Keyspace
	onDisk := map[store.DiskID]bool{}
	keys.Retire = func(id store.DiskID) {
		require.True(t, onDisk[id], "retired twice")
		delete(onDisk, id)
	}
	const now = 50
	for step := range 3000 {
		name := strconv.Itoa(rng.IntN(40))
		key := []byte(name)
		switch rng.IntN(12) {
		case 0:
			keys.Delete(key)
		case 1:
			keys.SetExpiry(key, rng.Int64N(100))
		case 2, 3:
			if id := store.DiskID(step + 1); keys.Detach(name, id) != nil {
				onDisk[id] = true
			}
		case 4:
			e := keys.Peek(key)
			keys.Attach(name, e.Disk, str.New(make([]byte, e.Size)), true, now)
		case 5:
			if keys.SetMemoryLimit(rng.Int64N(600)); step%50 == 0 {
				keys.Flush()
			}
		default:
			keys.Put(key, str.New(make([]byte, rng.IntN(400))), rng.Int64N(100)-1, now)
		}

		var live, cold, data, memory, volatile, next int64
		var giants, due []string
		var saved int
		for name, e := range keys.All() {
			data += int64(len(name)) + e.Size
			if at := e.ExpireAt(); at != 0 {
				if volatile++; next == 0 || at < next {
					next = at
				}
			}
			if e.Expired(now) {
				due = append(due, name)
			} else {
				live++
			}
			if e.Disk != 0 {
				saved++
			}
			switch limit := keys.MemoryLimit(); {
			case e.Cold():
				cold++
			case limit > 0 && e.Memory() > limit:
				giants = append(giants, name)
			default:
				memory += e.Memory()
			}
		}
		withTTL, _ := keys.Volatile(now)
		require.Equal(t, []int64{live, cold, data, memory, volatile, next},
			[]int64{keys.Len(now), keys.ColdKeys(), keys.DataSize(), keys.Memory(), withTTL, keys.NextDue()}, "step %d", step)
		require.ElementsMatch(t, giants, keys.Giants())
		require.ElementsMatch(t, due, keys.Due(now, 100))
		require.Len(t, onDisk, saved)
	}
}

func TestRandomReachesEveryLiveKey(t *testing.T) {
	var keys store.Keyspace
	rng := rand.New(rand.NewPCG(3, 4))
	_, ok := keys.Random(10, rng)
	require.False(t, ok)
	for i := range 20 {
		keys.Put([]byte(strconv.Itoa(i)), str.New(nil), int64(i%2), 0) // odd ones expire at 1
	}
	seen := map[string]bool{}
	for range 1000 {
		name, ok := keys.Random(10, rng)
		require.True(t, ok)
		seen[name] = true
	}
	require.Len(t, seen, 10)
	require.True(t, seen["0"] && !seen["1"])
}
