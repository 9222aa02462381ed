package bench

import (
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/conformance/internal/wire"
	"github.com/fakestash/fakestash/server"
)

const durablePipeline = 100

// durableWriter sends SETs over TCP, a pipeline at a time.
type durableWriter struct {
	conn    net.Conn
	value   string
	request []byte
	replies []byte
}

func durableDial(b *testing.B, s *server.Server, valueSize int) *durableWriter {
	conn, err := net.Dial("tcp", s.Addr())
	require.NoError(b, err)
	b.Cleanup(func() { _ = conn.Close() })
	return &durableWriter{conn: conn, value: strings.Repeat("v", valueSize), replies: make([]byte, durablePipeline*len("+OK\r\n"))}
}

// set writes one pipeline of keys, from the given one on.
func (w *durableWriter) set(b *testing.B, first int) {
	w.request = w.request[:0]
	for i := range durablePipeline {
		w.request = wire.AppendCommand(w.request, "SET", "key:"+strconv.Itoa(first+i), w.value)
	}
	_, err := w.conn.Write(w.request)
	if err == nil {
		_, err = io.ReadFull(w.conn, w.replies)
	}
	require.NoError(b, err)
	require.Equal(b, durablePipeline, strings.Count(string(w.replies), "+OK\r\n"))
}

// BenchmarkDurableWrites overwrites 100,000 keys in turn. Its time includes
// checkpoints, given a second or more to reach them.
func BenchmarkDurableWrites(b *testing.B) {
	for _, size := range []int{16, 100, 1000} {
		for _, storage := range []string{"memory", "data-dir"} {
			b.Run(fmt.Sprintf("%dB/%s", size, storage), func(b *testing.B) {
				var options []server.Option
				if storage == "data-dir" {
					options = append(options, server.WithDataDir(b.TempDir()))
				}
				w, sent := durableDial(b, server.RunT(b, options...), size), 0
				for ; b.Loop(); sent += durablePipeline {
					w.set(b, sent%100_000)
				}
				b.ReportMetric(float64(sent)/b.Elapsed().Seconds(), "writes/s")
			})
		}
	}
}

// BenchmarkDurableOpen opens a million keys as a clean stop left them, with small
// values, which the checkpoint file holds, and with values that Badger does.
func BenchmarkDurableOpen(b *testing.B) {
	const keys = 1_000_000
	for _, size := range []int{16, 400} {
		b.Run(fmt.Sprintf("%dB", size), func(b *testing.B) {
			dir := server.WithDataDir(b.TempDir())
			s := server.RunT(b, dir)
			w := durableDial(b, s, size)
			for first := 0; first < keys; first += durablePipeline {
				w.set(b, first)
			}
			require.NoError(b, s.Close())
			for b.Loop() {
				s, err := server.Start(dir)
				require.NoError(b, err)
				b.StopTimer()
				count, err := s.Do("DBSIZE")
				require.NoError(b, err)
				require.EqualValues(b, keys, count)
				require.NoError(b, s.Close())
				b.StartTimer()
			}
		})
	}
}
