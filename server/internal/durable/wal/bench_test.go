package wal

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkAppend does what a write does: it asks, and then appends.
func BenchmarkAppend(b *testing.B) {
	for _, size := range []int{40, 1 << 20} {
		for _, writers := range []int{1, 2} {
			b.Run(fmt.Sprintf("bytes=%d/writers=%d", size, writers), func(b *testing.B) {
				l, record := open(b, create(b)), make([]byte, size)
				b.SetBytes(int64(size))
				b.ResetTimer()
				var all sync.WaitGroup
				for range writers {
					all.Go(func() {
						for range b.N / writers {
							if l.Ready(size) != nil || l.Append(record) != nil {
								b.Error("a write failed")
							}
						}
					})
				}
				all.Wait()
				b.StopTimer()
				require.NoError(b, l.Close())
			})
		}
	}
}
