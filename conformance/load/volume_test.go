package load

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/metrics"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

var full = flag.Bool("full", false, "send 640 MB through 64 MiB at every size of value")

const (
	memory = 64 * limits.MiB
	volume = 640_000_000
)

// heap is the most that the Go heap has held.
type heap struct{ live, withGarbage int64 }

// sample can tell what is live only if it collects first.
func (h *heap) sample(collect bool) {
	if collect {
		runtime.GC()
	}
	objects := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(objects)
	size := int64(objects[0].Value.Uint64())
	h.withGarbage = max(h.withGarbage, size)
	if collect {
		h.live = max(h.live, size)
	}
}

func TestTenTimesMoreDataThanMemory(t *testing.T) {
	sizes := []int{1_000_000} // the quickest
	total := volume
	if *full {
		sizes = []int{1000, 1_000_000, 8_000_000}
	} else if testing.Short() {
		total = volume / 3
	}
	for _, size := range sizes {
		t.Run(fmt.Sprint(size, " bytes a value"), func(t *testing.T) {
			peak := sendThrough(t, total/size, size)
			t.Logf("%d MB: the heap peaked at %d MiB live, and %d MiB with garbage", total/1e6, peak.live>>20, peak.withGarbage>>20)
			assert.Less(t, peak.live, int64(3*memory))
		})
	}
}

// sendThrough writes values that all differ, reads them back, and returns how far the heap grew.
func sendThrough(t *testing.T, count, size int) (peak heap) {
	noise := make([]byte, size+count)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	values := string(noise)
	var before heap
	before.sample(true)

	plan := limits.PayAsYouGo()
	plan.Memory = memory
	s := start(t, server.WithPlan(plan), server.WithLatency(server.LatencyOff))
	c := connect(t, s, false)
	batch := max(1, 200_000/size)
	for _, verb := range []string{"MSET", "MGET"} {
		for first := 0; first < count; first += batch {
			args := []string{verb}
			for i := first; i < min(count, first+batch); i++ {
				args = append(args, strconv.Itoa(i))
				if verb == "MSET" {
					args = append(args, values[i:i+size])
				}
			}
			reply := call(t, c, args...)
			if verb == "MGET" {
				require.Len(t, reply.Items, len(args)-1)
			}
			for i, item := range reply.Items {
				if item.Text != values[first+i:first+i+size] {
					t.Fatalf("key %d came back changed", first+i)
				}
			}
			peak.sample(first*8/count != (first+batch)*8/count)
		}
	}
	assert.EqualValues(t, count, s.Footprint().Keys)
	assert.Positive(t, s.Footprint().ColdKeys)
	return heap{peak.live - before.live, peak.withGarbage - before.live}
}
