package tiering

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store/page"
)

func privateTemp(t *testing.T) string {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
	return dir
}

func folderSize(t *testing.T, dir string) (size int64) {
	require.NoError(t, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err == nil { // Badger may have just removed it
			size += info.Size()
		}
		return nil
	}))
	return size
}

func TestSpillReclaimsDisk(t *testing.T) {
	temp := privateTemp(t)
	s := newSpill()
	data := make([]byte, 20<<20+1)
	for id := page.ID(1); id <= 15; id++ {
		_, _ = rand.NewChaCha8([32]byte{byte(id)}).Read(data[:1<<20])
		require.NoError(t, s.write([]record{{id, data}}))
		require.NoError(t, s.remove(t.Context(), []page.ID{id - 1}))
	}
	got, err := s.read(15, 0)
	require.NoError(t, err)
	require.True(t, string(got) == string(data))
	_, err = s.read(14, 0)
	require.Error(t, err)
	require.Less(t, folderSize(t, temp), int64(130<<20), "300 MB were written, and 20 are live")

	require.NoError(t, s.close())
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestOnlyAbandonedSpillsAreSwept(t *testing.T) {
	abandoned := filepath.Join(privateTemp(t), spillPrefix+"killed")
	first, second := newSpill(), newSpill()
	require.NoError(t, first.prepare(0))
	require.NoError(t, os.MkdirAll(spillData(abandoned), 0o700))
	require.NoError(t, second.prepare(0))
	require.NoDirExists(t, abandoned)
	require.DirExists(t, first.dir)
	require.NoError(t, first.close())
	require.NoError(t, second.close())
}
