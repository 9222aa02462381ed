// Package spare recycles large buffers, so that connections need not keep them
// while idle, nor grow them again for the next large command or reply.
package spare

import "sync"

const (
	// Large is the size above which a buffer is recycled rather than kept.
	Large   = 128 << 10
	largest = 16 << 20
)

var buffers sync.Pool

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
	return append(make([]byte, 0, need), b...)
}

// Recycle takes b, to which nothing may refer any more.
func Recycle(b []byte) {
	if Large < cap(b) && cap(b) <= largest {
		buffers.Put(new(b[:0]))
	}
}
