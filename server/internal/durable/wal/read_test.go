package wal

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server/internal/durable/powercut"
)

// twoSegments returns a log that was closed cleanly.
func twoSegments(t testing.TB) string {
	dir := create(t)
	l := open(t, dir, "one", "two")
	rotate(t, l)
	appendAll(t, l, "three")
	require.NoError(t, l.Close())
	return dir
}

func TestTheFormatIsFrozen(t *testing.T) {
	dir := twoSegments(t)
	require.Equal(t, "fstshwal%\x00\x00\x00\x00\xb0x\xca"+"\x04onea[W\xd0"+"\x04twoT\x13ai"+"\x01\x93\x0e\v\xd7", string(contents(t, dir, 1)))
	require.Equal(t, "fstshwal\x1a\x00\x00\x00\x00C7\x18"+"\x06three\xf7\xd6\x12\xf0", string(contents(t, dir, 2)))
}

func TestAfterCloseAnyFlipOrCutIsDamage(t *testing.T) {
	dir := twoSegments(t)
	for _, number := range []uint64{1, 2} {
		whole := contents(t, dir, number)
		requireDamage := func(data []byte) {
			overwrite(t, dir, number, data)
			_, _, err := readAll(dir, 1)
			require.ErrorContains(t, err, Name(number), "%q", data)
		}
		for i := range whole {
			requireDamage(whole[:i])
			for _, bits := range []byte{0x01, 0x10, 0x80} {
				flipped := slices.Clone(whole)
				flipped[i] ^= bits
				requireDamage(flipped)
			}
		}
		requireDamage(contents(t, dir, 3-number))
		require.NoError(t, os.Remove(pathOf(dir, number)))
		_, _, err := readAll(dir, 1)
		require.EqualError(t, err, Name(number)+": the file is missing")
		overwrite(t, dir, number, whole)
	}
}

func TestCloseSavesTheMark(t *testing.T) {
	dir := create(t)
	folder := powercut.Watch(t, dir)
	require.NoError(t, open(t, dir, "one").Close())
	_, tail, err := readAll(folder.Image(0), 1)
	require.NoError(t, err)
	require.EqualValues(t, len(contents(t, dir, 1)), tail.segments[0].synced)
}

func TestATearBeforeSyncedRecordsIsDamage(t *testing.T) {
	dir := twoSegments(t)
	overwrite(t, dir, 1, header(1))
	_, _, err := readAll(dir, 1)
	require.EqualError(t, err, "log-00000001: its end is lost, as log-00000002 has later records")
}

func TestAVisitorsErrorSaysWhere(t *testing.T) {
	_, err := Read(twoSegments(t), 2, func([]byte) error { return errDisk })
	require.ErrorIs(t, err, errDisk)
	require.ErrorContains(t, err, "log-00000002: the record at byte 16")
}

// Whatever Read accepts can be continued, and Read changes nothing.
func FuzzRead(f *testing.F) {
	source := twoSegments(f)
	first, second := contents(f, source, 1), contents(f, source, 2)
	f.Add(first, second)
	f.Add(append(header(1), first[HeaderSize:len(first)-7]...), header(2))
	f.Add(first, append(header(2), "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01 no such length"...))
	f.Add(first, append(header(2), "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff"...))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		dir := t.TempDir()
		overwrite(t, dir, 1, first)
		overwrite(t, dir, 2, second)
		records, _, err := readAll(dir, 1)
		require.Equal(t, string(first), string(contents(t, dir, 1)))
		require.Equal(t, string(second), string(contents(t, dir, 2)))
		if err != nil {
			return
		}
		powercut.Watch(t, dir) // which spares the real syncs
		require.NoError(t, open(t, dir, "more").Close())
		require.Equal(t, append(records, "more"), recordsOf(t, dir))
	})
}
