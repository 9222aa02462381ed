package powercut_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server/internal/durable/disk"
	"github.com/fakestash/fakestash/server/internal/durable/powercut"
)

const page = 4096

// write fills a page of a file with each letter.
func write(t *testing.T, dir, name, letters string) *os.File {
	f, err := os.Create(filepath.Join(dir, name))
	require.NoError(t, err)
	for _, letter := range letters {
		_, err := f.WriteString(strings.Repeat(string(letter), page))
		require.NoError(t, err)
	}
	return f
}

// describe gives each file's name and the letters of its pages, with 0 for zeros.
func describe(t *testing.T, dir string) string {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	var files []string
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		require.NoError(t, err)
		file := entry.Name() + "="
		for chunk := range slices.Chunk(data, page) {
			file += string(max(chunk[0], '0'))
		}
		files = append(files, file)
	}
	return strings.Join(files, " ")
}

func TestImagesAreAllThatACutCouldLeaveAndNoMore(t *testing.T) {
	for name, c := range map[string]struct {
		change func(t *testing.T, dir string) error
		want   []string // the first is what was synced
	}{
		"written": {
			func(t *testing.T, dir string) error { return write(t, dir, "a", "xy").Close() },
			[]string{"a=o", "a=x", "a=o0", "a=x0", "a=oy", "a=xy"},
		},
		"created and synced, but not its name": {
			func(t *testing.T, dir string) error {
				f := write(t, dir, "b", "x")
				defer f.Close()
				return disk.Sync(f)
			},
			[]string{"a=o", "a=o b=x"},
		},
		"renamed durably, but not its bytes": {
			func(t *testing.T, dir string) error {
				require.NoError(t, write(t, dir, "b", "x").Close())
				return disk.Rename(filepath.Join(dir, "b"), filepath.Join(dir, "a"))
			},
			[]string{"a=", "a=0", "a=x"},
		},
		"renamed": {
			func(_ *testing.T, dir string) error {
				return os.Rename(filepath.Join(dir, "a"), filepath.Join(dir, "b"))
			},
			[]string{"a=o", "b=o"},
		},
		"removed": {
			func(_ *testing.T, dir string) error { return os.Remove(filepath.Join(dir, "a")) },
			[]string{"a=o", ""},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			require.NoError(t, write(t, dir, "a", "o").Close())
			require.NoError(t, os.Mkdir(filepath.Join(dir, "subfolder"), 0o700))
			folder := powercut.Watch(t, dir)
			require.NoError(t, c.change(t, dir))
			seen := map[string]bool{}
			for seed := range uint64(10 * len(c.want)) {
				seen[describe(t, folder.Image(seed))] = true
			}
			require.ElementsMatch(t, c.want, slices.Collect(maps.Keys(seen)))
			require.Equal(t, c.want[0], describe(t, folder.Image(0)))
			require.Equal(t, describe(t, folder.Image(7)), describe(t, folder.Image(7)))
		})
	}
}
