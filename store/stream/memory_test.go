package stream

import (
	"runtime"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fakestash/fakestash/store/page"
)

func heap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first leaves what pools held
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func filled(count, length int) *Stream {
	s := new(Stream)
	words := [][]byte{[]byte("f"), make([]byte, length)}
	for i := range count {
		s.Add(ID{Ms: uint64(i + 1)}, words)
	}
	return s
}

func grouped(groups, consumers, deliveries int) *Stream {
	s := new(Stream)
	for i := range groups {
		g := s.AddGroup("group-"+strconv.Itoa(i), ID{})
		for j := range consumers {
			c := g.AddConsumer("consumer-"+strconv.Itoa(j), 0)
			for k := range deliveries {
				c.Assign(ID{uint64(j + 1), uint64(k)}, 0, 1)
			}
		}
	}
	return s
}

func TestMemoryIsNearTheHeap(t *testing.T) {
	for name, c := range map[string]struct {
		streams int
		make    func() *Stream
	}{
		"empty":          {2000, func() *Stream { return new(Stream) }},
		"tiny":           {2000, func() *Stream { return filled(1, 10) }},
		"short":          {200, func() *Stream { return filled(50, 50) }},
		"long":           {1, func() *Stream { return filled(50_000, 20) }},
		"half a page":    {1, func() *Stream { return filled(200, 8200) }},
		"big entries":    {1, func() *Stream { return filled(50, 33_000) }},
		"tiny group":     {1000, func() *Stream { return grouped(1, 1, 1) }},
		"many groups":    {1, func() *Stream { return grouped(5000, 0, 0) }},
		"many consumers": {1, func() *Stream { return grouped(1, 5000, 0) }},
		"busy consumers": {1, func() *Stream { return grouped(1, 2000, 3) }},
		"many pending":   {1, func() *Stream { return grouped(1, 2, 20_000) }},
		"trimmed": {30, func() *Stream {
			s := filled(300, 1000)
			s.Trim(MaxID, 290, KeepRefs)
			return s
		}},
		"on disk": {1, func() *Stream {
			s := filled(1000, 9000)
			for p := range s.Pages() {
				p.SavedAs(nil, page.ID(1))
			}
			s.Shed()
			return s
		}},
	} {
		streams := make([]*Stream, c.streams)
		before := heap()
		estimate := int64(0)
		for i := range streams {
			streams[i] = c.make()
			estimate += streams[i].Memory()
		}
		ratio := float64(estimate) / float64(heap()-before)
		runtime.KeepAlive(streams)
		t.Logf("%s: %.2f", name, ratio)
		assert.True(t, 1/1.5 < ratio && ratio < 1.5, "%s: %.2f", name, ratio)
	}
}
