// Package spare recycles large buffers, so that connections need not keep them
// while idle, nor grow them again for the next large command or reply.
package spare

import (
	"runtime"
	"sync"
	"sync/atomic"
	"weak"
)

const (
	// Large is the size above which a buffer is recycled rather than kept.
	Large = 128 << 10
	// Largest is the size above which a buffer is left to the collector.
	Largest = 16 << 20
	// huge is the size above which a buffer is collected before another big one is made.
	huge = 256 << 20
)

var (
	buffers  sync.Pool
	lastHuge atomic.Pointer[weak.Pointer[byte]]
)

// Grow returns b with room for n more bytes. If that is large, it may be in a
// recycled buffer.
func Grow(b []byte, n int) []byte {
	need := len(b) + n
	if need <= cap(b) {
		return b
	}
	if need > Large {
		if spare, ok := buffers.Get().(*[]byte); ok && cap(*spare) >= need {
			return append(*spare, b...)
		}
	}
	return append(allocate(need), b...)
}

// allocate returns an empty buffer. The collector would let a huge one lie until
// the heap has doubled, so that two huge replies in a row would take the memory
// of both. The second therefore has the first collected.
func allocate(size int) []byte {
	if size > Largest {
		if last := lastHuge.Swap(nil); last != nil && last.Value() != nil {
			runtime.GC()
		}
	}
	b := make([]byte, size)
	if size > huge {
		lastHuge.Store(new(weak.Make(&b[0])))
	}
	return b[:0]
}

// Recycle takes b, to which nothing may refer any more.
func Recycle(b []byte) {
	if Large < cap(b) && cap(b) <= Largest {
		buffers.Put(new(b[:0]))
	}
}
