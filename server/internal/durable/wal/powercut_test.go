package wal

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server/internal/durable/powercut"
)

func requirePrefix(t *testing.T, appended []string, synced int, got []string) {
	t.Helper()
	require.GreaterOrEqual(t, len(got), synced, "synced records are lost")
	require.LessOrEqual(t, len(got), len(appended))
	require.True(t, slices.Equal(appended[:len(got)], got), "not a prefix")
}

// Each life of the log starts from what a power cut, or a kill, left of the last.
func TestEveryPowerCutLeavesAPrefixWithAllThatWasSynced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		var appended []string
		var dir string
		var folder *powercut.Folder
		synced, shortened := 0, 0
		cut := func() string {
			image := folder.Image(rng.Uint64N(1000) * rng.Uint64N(8))
			got := recordsOf(t, image)
			requirePrefix(t, appended, synced, got)
			shortened += min(len(appended)-len(got), 1)
			return image
		}
		for life := range 32 {
			if life%4 == 0 {
				dir, synced = create(t), 0
				folder = powercut.Watch(t, dir)
			}
			appended = recordsOf(t, dir)
			folder.OnSync(func() { require.NoError(t, os.RemoveAll(cut())) })
			l := open(t, dir)
			synced = len(appended)
			for i := range 20 {
				switch rng.IntN(12) {
				case 0:
					require.NoError(t, l.Sync())
					synced = len(appended)
				case 1:
					require.NoError(t, l.Prepare())
				case 2:
					rotate(t, l)
				default:
					record := fmt.Sprint(life, i) + strings.Repeat("r", rng.IntN(1<<rng.IntN(16)))
					appendAll(t, l, record)
					appended = append(appended, record)
				}
			}
			if rng.IntN(3) == 0 {
				kill(t, l)
				continue
			}
			image := cut()
			require.NoError(t, l.Close())
			require.Len(t, recordsOf(t, folder.Image(0)), len(appended))
			dir, folder = image, powercut.Watch(t, image)
		}
		require.Greater(t, shortened, 50, "the cuts lose too little to test anything")
	})
}

// kill ends a log with no sync and no change to its marks.
func kill(t *testing.T, l *Log) {
	l.mu.Lock()
	l.failure = errDisk
	l.mu.Unlock()
	require.ErrorIs(t, l.Close(), errDisk)
}

func TestRecordsPastATearNeverComeBack(t *testing.T) {
	source := create(t)
	l := open(t, source, "kept", "torn", "stale")
	rotate(t, l)
	appendAll(t, l, "staler")
	kill(t, l)
	unsynced := func(number uint64) []byte { return append(header(number), contents(t, source, number)[HeaderSize:]...) }

	dir := t.TempDir()
	overwrite(t, dir, 1, bytes.Replace(unsynced(1), []byte("torn"), make([]byte, 4), 1))
	overwrite(t, dir, 2, unsynced(2))
	folder := powercut.Watch(t, dir)
	open(t, dir, "same") // it ends where the stale record starts
	for seed := range uint64(30) {
		image := folder.Image(seed)
		requirePrefix(t, []string{"kept", "same"}, 1, recordsOf(t, image))
		require.NotContains(t, string(contents(t, image, 1)), "stale")
		require.NoFileExists(t, pathOf(image, 2))
	}
}

func TestWritersKeepTheirOrderWhileTheLogSyncsAndRotates(t *testing.T) {
	const writers, each = 3, 2000
	dir := create(t)
	folder := powercut.Watch(t, dir)
	l := open(t, dir)
	var all sync.WaitGroup
	for writer := range writers {
		all.Go(func() {
			for i := range each {
				record := fmt.Appendf(nil, "%d %0100d", writer, i)
				assert.NoError(t, l.Ready(len(record)))
				assert.NoError(t, l.Append(record))
				if i%500 == 0 {
					assert.NoError(t, l.Sync())
				}
			}
		})
	}
	var images []string
	for seed := range uint64(8) {
		rotate(t, l)
		images = append(images, folder.Image(seed))
	}
	all.Wait()
	require.NoError(t, l.Close())

	records, next := recordsOf(t, dir), [writers]int{}
	require.Len(t, records, writers*each)
	for _, record := range records {
		writer := record[0] - '0'
		require.Equal(t, fmt.Sprintf("%d %0100d", writer, next[writer]), record)
		next[writer]++
	}
	for _, image := range images {
		requirePrefix(t, records, 0, recordsOf(t, image))
	}
}
