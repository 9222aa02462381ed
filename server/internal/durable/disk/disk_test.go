package disk_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server/internal/durable/disk"
	"github.com/fakestash/fakestash/server/internal/durable/powercut"
)

func read(t *testing.T, dir string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, "file"))
	require.NoError(t, err)
	return string(data)
}

func TestWriteFileLeavesTheOldFileOrTheNew(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	require.NoError(t, disk.WriteFile(path, []byte("old")))
	folder, seen := powercut.Watch(t, dir), map[string]bool{}
	folder.OnSync(func() {
		for seed := range uint64(20) {
			seen[read(t, folder.Image(seed))] = true
		}
	})
	require.NoError(t, disk.WriteFile(path, []byte("the new")))
	require.Equal(t, map[string]bool{"old": true, "the new": true}, seen)
	require.Equal(t, "the new", read(t, folder.Image(0)))

	info, err := os.Stat(path)
	require.NoError(t, err)
	if runtime.GOOS != "windows" {
		require.EqualValues(t, 0o600, info.Mode())
	}
}

func TestAFailedWriteFileLeavesNoTrace(t *testing.T) {
	dir, failure := t.TempDir(), errors.New("the disk says no")
	path := filepath.Join(dir, "file")
	require.NoError(t, disk.WriteFile(path, []byte("old")))
	powercut.Watch(t, dir).FailSyncs(failure)
	require.ErrorIs(t, disk.WriteFile(path, []byte("new")), failure)
	require.ErrorIs(t, disk.SyncDir(dir), failure)
	require.Equal(t, "old", read(t, dir))
	require.NoFileExists(t, path+disk.Unfinished)
}
