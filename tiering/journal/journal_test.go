package journal

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func readAll(dir string, first uint64) (records []string, tail Tail, err error) {
	tail, err = Read(dir, first, func(record []byte) error {
		records = append(records, string(record))
		return nil
	})
	return records, tail, err
}

func requireRecords(t *testing.T, dir string, first uint64, want ...string) {
	t.Helper()
	got, _, err := readAll(dir, first)
	require.NoError(t, err)
	require.True(t, slices.Equal(want, got), "%.20q", got)
}

func open(t testing.TB, dir string, records ...string) *Log {
	_, tail, err := readAll(dir, 1)
	require.NoError(t, err)
	l, err := Open(dir, tail, func(int64) error { return nil })
	require.NoError(t, err)
	for _, record := range records {
		require.NoError(t, l.Append([]byte(record), 0))
	}
	return l
}

func create(t testing.TB, records ...string) (string, *Log) {
	dir := t.TempDir()
	require.NoError(t, Create(dir, 1))
	return dir, open(t, dir, records...)
}

func segmentOf(t testing.TB, records ...string) []byte {
	dir, l := create(t, records...)
	require.NoError(t, l.Close())
	data, err := os.ReadFile(filepath.Join(dir, Name(1)))
	require.NoError(t, err)
	return data
}

func parse(data []byte) (records []string, end int64, err error) {
	end, _, err = readSegment(bufio.NewReader(bytes.NewReader(data)), int64(len(data)), 1, func(record []byte) error {
		records = append(records, string(record))
		return nil
	})
	return records, end, err
}

func TestRecordsSpanSegments(t *testing.T) {
	long := strings.Repeat("x", 3*mostStep)
	dir, l := create(t, "a", long)
	second, err := l.Rotate()
	require.NoError(t, err)
	require.NoError(t, l.Append([]byte("b"), 0))
	requireRecords(t, dir, 1, "a", long, "b") // before Close, as after a kill
	requireRecords(t, dir, second, "b")
	require.NoError(t, l.Close())

	require.NoError(t, os.Remove(filepath.Join(dir, Name(second))))
	_, _, err = readAll(dir, 1)
	require.ErrorContains(t, err, Name(second)+": the file is missing")
}

func TestTornTailIsOverwritten(t *testing.T) {
	dir := t.TempDir()
	torn := appendFramed(segmentOf(t, "a"), []byte("unpublished"), checksum([]byte("unpublished")))
	require.NoError(t, WriteFile(filepath.Join(dir, Name(1)), torn))
	require.NoError(t, open(t, dir, "b").Close())
	requireRecords(t, dir, 1, "a", "b")
}

func TestEveryFaultBeforeTheEndIsDamage(t *testing.T) {
	data := segmentOf(t, "first", "second", "last")
	for i := range data {
		_, _, err := parse(data[:i])
		require.Error(t, err, "cut at %d", i)
		for bit := range 8 {
			flipped := slices.Clone(data)
			flipped[i] ^= 1 << bit
			_, _, err = parse(flipped)
			require.Error(t, err, "byte %d, bit %d", i, bit)
		}
	}
}

func TestFullDiskKeepsReservationsAndOrder(t *testing.T) {
	dir, l := create(t)
	require.NoError(t, l.Reserve(100, 0))
	full := errors.New("full")
	l.Room = func(int64) error { return full }
	require.ErrorIs(t, l.Reserve(leastStep, 0), full)
	require.NoError(t, l.Append([]byte("reserved"), 100))
	late := strings.Repeat("x", leastStep)
	require.ErrorIs(t, l.Append([]byte(late), 0), full)
	require.ErrorIs(t, l.Reserve(1, 0), full, "nothing may pass the backlog")
	requireRecords(t, dir, 1, "reserved")

	l.Room = func(int64) error { return nil }
	require.NoError(t, l.Append([]byte("next"), 0))
	requireRecords(t, dir, 1, "reserved", late, "next")
	require.NoError(t, l.Close())
}

func FuzzReadSegment(f *testing.F) {
	f.Add(segmentOf(f, "a", strings.Repeat("b", 200))[HeaderSize:])
	f.Add([]byte("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"))
	f.Fuzz(func(t *testing.T, body []byte) {
		_, _, _ = parse(body)
		// Under a right header, whatever is accepted is exactly what a Log would write.
		data := append(header(1, int64(HeaderSize+len(body))), body...)
		if records, end, err := parse(data); err == nil {
			var again []byte
			for _, record := range records {
				again = appendFramed(again, []byte(record), checksum([]byte(record)))
			}
			require.EqualValues(t, len(data), end)
			require.Equal(t, string(body), string(again))
		}
	})
}
