package wal

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func plentyOfRoom(int64) error { return nil }

func create(t testing.TB) string {
	dir := t.TempDir()
	require.NoError(t, Create(dir, 1))
	return dir
}

func readAll(dir string, first uint64) (records []string, tail Tail, err error) {
	tail, err = Read(dir, first, func(record []byte) error {
		records = append(records, string(record))
		return nil
	})
	return records, tail, err
}

func recordsOf(t testing.TB, dir string) []string {
	t.Helper()
	records, _, err := readAll(dir, 1)
	require.NoError(t, err)
	return records
}

func open(t testing.TB, dir string, records ...string) *Log {
	t.Helper()
	_, tail, err := readAll(dir, 1)
	require.NoError(t, err)
	l, err := Open(dir, tail, plentyOfRoom)
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	appendAll(t, l, records...)
	return l
}

func appendAll(t testing.TB, l *Log, records ...string) {
	t.Helper()
	for _, record := range records {
		require.NoError(t, l.Append([]byte(record)))
	}
}

func rotate(t testing.TB, l *Log) {
	t.Helper()
	require.NoError(t, l.Prepare())
	_, err := l.Rotate()
	require.NoError(t, err)
}

func contents(t testing.TB, dir string, number uint64) []byte {
	t.Helper()
	data, err := os.ReadFile(pathOf(dir, number))
	require.NoError(t, err)
	return data
}

func overwrite(t testing.TB, dir string, number uint64, data []byte) {
	t.Helper()
	require.NoError(t, os.WriteFile(pathOf(dir, number), data, 0o600))
}
