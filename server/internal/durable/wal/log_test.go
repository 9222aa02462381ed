package wal

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server/internal/durable/powercut"
)

var errDisk = errors.New("the disk says no")

func TestRecordsComeBackAcrossSegmentsAndRestarts(t *testing.T) {
	var want []string
	dir := create(t)
	for _, size := range []int{1, 126, 127, 16382, 16383, leastStep, 2*mostStep + 1} {
		before, after := strings.Repeat("b", size), strings.Repeat("a", size)
		l := open(t, dir, before, "")
		rotate(t, l)
		appendAll(t, l, after)
		want = append(want, before, after)
		require.Equal(t, want, recordsOf(t, dir), "as a killed process leaves it")
		require.NoError(t, l.Close())

		again := open(t, dir)
		require.Equal(t, l.Total(), again.Total())
		require.NoError(t, again.Close())
	}
	require.NoError(t, RemoveBefore(dir, 8))
	records, _, err := readAll(dir, 8)
	require.NoError(t, err)
	require.Equal(t, want[len(want)-1:], records)
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, files, 1)
}

func TestZerosWrittenAheadHarmNoRecord(t *testing.T) {
	dir := create(t)
	l := open(t, dir)
	var want []string
	for i := range 40 {
		want = append(want, strings.Repeat(string(rune('a'+i)), i*busySegment/300+1))
	}
	appendAll(t, l, want...)
	require.Greater(t, l.Total(), int64(2*busySegment))
	require.True(t, slices.Equal(want, recordsOf(t, dir)), "as a killed process leaves it")
	require.NoError(t, l.Close())
	require.True(t, slices.Equal(want, recordsOf(t, dir)))
}

func TestOnlySegmentsHaveTheirNames(t *testing.T) {
	require.True(t, IsName("log-00000001"))
	require.True(t, IsName("log-100000000"))
	for _, name := range []string{"log-1", "00000001", "log-00000001.tmp", "journal-00000001"} {
		require.False(t, IsName(name), name)
	}
}

func TestOnlyReadyAsksForRoom(t *testing.T) {
	l := open(t, create(t))
	require.NoError(t, l.Ready(100))
	l.room = func(int64) error { return errDisk }
	record := strings.Repeat("r", 100)
	for l.Ready(len(record)) == nil {
		appendAll(t, l, record)
	}
	require.ErrorIs(t, l.Ready(len(record)), errDisk)
	require.Len(t, l.current.data, HeaderSize+leastStep, "what Ready allowed has fitted")
	require.Greater(t, l.Total(), int64(leastStep/2))

	appendAll(t, l, strings.Repeat("r", leastStep))
	l.room = plentyOfRoom
	require.NoError(t, l.Ready(3*mostStep))
	require.Greater(t, l.current.free(), int64(3*mostStep))
}

func TestARecordThatFailedGoesFirst(t *testing.T) {
	for name, retry := range map[string]func(l *Log) error{
		"Append": func(l *Log) error { return l.Append([]byte("last")) },
		"Ready":  func(l *Log) error { return l.Ready(1) },
		"Sync":   (*Log).Sync,
		"Rotate": func(l *Log) error { _, err := l.Rotate(); return err },
		"Close":  (*Log).Close,
	} {
		synctest.Test(t, func(t *testing.T) { // no time passes, so the background leaves the file alone
			dir, big := create(t), strings.Repeat("b", 2*leastStep)
			l := open(t, dir, "first")
			require.NoError(t, l.Prepare())
			writable := l.current.file
			readOnly, err := os.Open(writable.Name())
			require.NoError(t, err)
			defer readOnly.Close()

			l.current.file = readOnly
			require.Error(t, l.Append([]byte(big)))
			reused := []byte("small")
			require.Error(t, l.Append(reused))
			clear(reused)
			require.Error(t, l.Ready(1))
			_, err = l.Rotate()
			require.Error(t, err)
			require.Equal(t, []string{"first"}, recordsOf(t, dir))

			l.current.file = writable
			require.NoError(t, retry(l), name)
			require.Equal(t, []string{"first", big, "small"}, recordsOf(t, dir)[:3], name)
		})
	}
}

func TestAFileThatShrinksIsAnError(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a mapped file cannot shrink")
	}
	dir := create(t)
	l := open(t, dir, "first")
	require.NoError(t, os.Truncate(pathOf(dir, 1), 0))
	require.ErrorContains(t, l.Append([]byte("second")), "has shrunk")
	require.Error(t, l.Ready(1))
	require.Error(t, l.Sync())
	require.Error(t, l.Close())
}

func TestAFailedSyncIsNotForgotten(t *testing.T) {
	dir := create(t)
	folder := powercut.Watch(t, dir)
	l := open(t, dir, "saved")
	require.NoError(t, l.Sync())
	appendAll(t, l, "in doubt")
	rotate(t, l)
	appendAll(t, l, "later")
	folder.FailSyncs(errDisk)
	require.ErrorIs(t, l.Sync(), errDisk)
	folder.FailSyncs(nil)
	for _, err := range []error{l.Ready(1), l.Sync(), l.Prepare(), l.Close()} {
		require.ErrorIs(t, err, errDisk)
	}
	all := []string{"saved", "in doubt", "later"}
	for seed := range uint64(20) {
		requirePrefix(t, all, 1, recordsOf(t, folder.Image(seed)))
	}
	require.Equal(t, all, recordsOf(t, dir))
}

func TestSyncsInTheBackgroundOnlyAfterAnAppend(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := create(t)
		folder := powercut.Watch(t, dir)
		l := open(t, dir)
		var want []string
		for _, record := range []string{"a", "b"} {
			folder.OnSync(func() { t.Error("an idle log syncs") })
			time.Sleep(time.Hour)
			folder.OnSync(nil)
			appendAll(t, l, record)
			want = append(want, record)
			time.Sleep(600 * time.Millisecond)
			require.Equal(t, want, recordsOf(t, folder.Image(0)))
		}
	})
}

func TestAppendsAndRotationGoOnDuringASync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, big := create(t), strings.Repeat("b", 2*leastStep)
		folder := powercut.Watch(t, dir)
		l := open(t, dir, "first")
		require.NoError(t, l.Prepare())
		defer folder.OnSync(nil) // an append from within Close would wait for it
		folder.OnSync(func() {
			folder.OnSync(func() { t.Error("an append or a rotation syncs") })
			require.NoError(t, l.Ready(len(big)))
			appendAll(t, l, big, big)
			number, err := l.Rotate()
			require.NoError(t, err)
			require.EqualValues(t, 2, number)
			appendAll(t, l, "last")
			folder.OnSync(nil)
		})
		require.NoError(t, l.Sync())
		require.NoError(t, l.Sync())
		require.Equal(t, []string{"first", big, big, "last"}, recordsOf(t, folder.Image(0)))
	})
}

func TestCallsOutOfTurnAreErrors(t *testing.T) {
	dir := create(t)
	_, err := Open(dir, Tail{}, plentyOfRoom)
	require.Error(t, err)
	l := open(t, dir, "first")
	_, err = l.Rotate()
	require.ErrorContains(t, err, "not been prepared")
	require.NoError(t, l.Prepare())
	require.NoError(t, l.Close())
	require.NoFileExists(t, pathOf(dir, 2))
	_, err = l.Rotate()
	for _, err := range []error{err, l.Ready(0), l.Append([]byte("late")), l.Sync(), l.Prepare()} {
		require.ErrorIs(t, err, os.ErrClosed)
	}
	require.NoError(t, l.Close())
}
