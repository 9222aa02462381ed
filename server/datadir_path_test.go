//go:build unix

package server

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDataDirPathsAsTyped(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Chdir(home)
	dir := filepath.Join(home, "my data [1]")
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "lost+found"), 0o700))
	for _, name := range []string{".DS_Store", "Thumbs.db"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	require.NoError(t, os.Symlink(dir, "link"))
	for i, path := range []string{dir, dir + "/", "my data [1]", "./my data [1]/.", "link", "link/", "~/my data [1]"} {
		s := openDir(t, path)
		assert.EqualValues(t, i+1, s.must("INCR", "opened"), path)
		s.checkpoint()
		require.NoError(t, s.Close())
	}
}

func TestDataDirNamesWhatIsInTheWay(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("dump.rdb", nil, 0o600))
	require.NoError(t, os.Symlink("unmounted/data", "link"))
	require.NoError(t, os.Mkdir("locked", 0o500))
	require.NoError(t, openDir(t, "unreadable").Close())
	require.NoError(t, os.Symlink("snapshot", "unreadable/snapshot"))
	causes := map[string]string{
		"dump.rdb":      `dump.rdb" is a file`,
		"dump.rdb/data": `dump.rdb" is a file`,
		"link":          `is a link to "unmounted/data"`,
		"unreadable":    "too many levels of symbolic links",
	}
	if os.Getuid() != 0 {
		causes["locked"], causes["locked/data"] = "permission denied", "permission denied"
	}
	for path, cause := range causes {
		_, err := Start(WithDataDir(path))
		if assert.ErrorContains(t, err, cause, path) {
			assert.NotContains(t, err.Error(), "remove it", path)
		}
	}
}

func TestDataDirLeavesEveryonesFolderOpen(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Chmod(dir, fs.ModeSticky|0o777))
	openDir(t, dir)
	assert.Equal(t, "dtrwxrwxrwx", dirFiles(t, dir)[dir].Mode().String())
}

func TestDataDirGoesToOneOfManyWhoStartAtOnce(t *testing.T) {
	for range 20 {
		dir := t.TempDir()
		started := make(chan *Server, 4)
		var starters sync.WaitGroup
		for range cap(started) {
			starters.Go(func() {
				if s, err := Start(WithDataDir(dir)); err == nil {
					started <- s
				} else {
					assert.ErrorContains(t, err, "in use")
				}
			})
		}
		starters.Wait()
		require.Len(t, started, 1)
		require.NoError(t, (<-started).Close())
	}
}

func TestDataDirOfASuccessorIsLeftAlone(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	value := strings.Repeat("v", 2<<20)
	old := openDir(t, dir)
	old.must("SET", "old", value)
	require.NoError(t, os.RemoveAll(dir))
	s := openDir(t, dir)
	s.line("SET new 1")

	_, err := old.Do("SET", "old", value)
	assert.ErrorContains(t, err, "moved or removed")
	assert.ErrorContains(t, old.Evict("old"), "moved or removed")
	require.NoError(t, old.Close())
	s.reopen()
	assert.Equal(t, "[new]", s.line("KEYS *"))
}

func TestDataDirFilesThatShrinkInUseAreAnError(t *testing.T) {
	dir := t.TempDir()
	started, err := Start(WithDataDir(dir))
	require.NoError(t, err)
	s := &dirServer{Server: started, t: t, dir: dir}
	s.line("SET hot 1")
	s.must("SET", "cold", strings.Repeat("v", 10_000))
	require.NoError(t, s.Evict("cold"))

	require.NoError(t, os.Truncate(filepath.Join(s.dir, "spill", "000001.vlog"), 0))
	_, err = s.Do("GET", "cold")
	require.ErrorContains(t, err, "a mapped file has shrunk")

	require.NoError(t, os.Truncate(filepath.Join(s.dir, "log-00000001"), 0))
	_, err = s.Do("SET", "unsaved", 1)
	require.Error(t, err)
	_, err = s.Do("DEL", "hot")
	require.ErrorContains(t, err, "MISCONF")
	assert.Equal(t, "1", s.line("GET hot"))
	assert.ErrorContains(t, s.Close(), "damaged file")
}
