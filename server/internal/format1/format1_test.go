package format1

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zeebo/xxh3"

	"github.com/fakestash/fakestash/store/codec"
)

// unpack returns the data directory of one of the archives that ../../format1_test.go describes.
func unpack(t testing.TB, name string) string {
	archive, err := zip.OpenReader("../../testdata/format1/" + name + ".zip")
	require.NoError(t, err)
	defer archive.Close()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, archive))
	return filepath.Join(dir, "data")
}

type contents struct {
	Settings
	keys    map[string]Key
	records []Record
}

func readAll(dir string) (c contents, err error) {
	d, err := Open(dir)
	if err != nil {
		return c, err
	}
	defer d.Close()
	c.Settings, c.keys = d.Settings, map[string]Key{}
	err = d.Keys(func(key Key) error {
		c.keys[key.Name] = key
		return nil
	})
	if err != nil {
		return c, err
	}
	err = d.Records(func(record Record) error {
		c.records = append(c.records, record)
		return nil
	})
	return c, err
}

// fingerprint returns the hash of every file, by its path within dir.
func fingerprint(t *testing.T, dir string) map[string]uint64 {
	hashes := map[string]uint64{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(filepath.Join(dir, path)) // a folder has none
		hashes[path] = xxh3.Hash(data)
		return err
	}))
	return hashes
}

func TestReadingChangesNothing(t *testing.T) {
	dir := unpack(t, "grammar-checkpoint-killed")
	before := fingerprint(t, dir)
	c, err := readAll(dir)
	require.NoError(t, err)
	assert.Equal(t, before, fingerprint(t, dir))

	assert.True(t, c.Clock.Manual)
	assert.Len(t, c.Users, 4)
	assert.Len(t, c.Functions, 2)
	kinds := map[string]bool{}
	for _, record := range c.records {
		for _, step := range record.Steps {
			kinds[fmt.Sprintf("%T", step)] = true
		}
	}
	assert.Equal(t, map[string]bool{"format1.Command": true, "format1.ExpiredFields": true, "format1.Clock": true, "format1.Users": true}, kinds)
}

func TestValuesComeWholeFromBadger(t *testing.T) {
	c, err := readAll(unpack(t, "big-checkpoint-closed"))
	require.NoError(t, err)
	assert.Empty(t, c.records)
	assert.Greater(t, len(c.keys["big"].Value), 2490*1200)
	assert.Zero(t, c.keys["big"].ExpireAt)
	assert.Contains(t, string(c.keys["chunks"].Value), strings.Repeat("\x00", 1_100_000)+"end")
	assert.Equal(t, time.Date(2030, time.January, 1, 0, 0, 9000, 0, time.UTC).UnixMilli(), c.keys["chunks"].ExpireAt)
}

func TestRecordsAreDecoded(t *testing.T) {
	c, err := readAll(unpack(t, "faults/expired-closed"))
	require.NoError(t, err)
	start := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC).UnixMilli()
	set := Command{StreamCount: 1000, Args: [][]byte{[]byte("SET"), []byte("before"), []byte("1")}}
	assert.Contains(t, c.records, Record{start, []Step{set}})
	assert.Contains(t, c.records, Record{start + 60_003, []Step{Discard{"s"}}})
}

// spoil rewrites the one file that matches a pattern, or removes it if change gives nil.
func spoil(t *testing.T, pattern string, change func([]byte) []byte) {
	paths, _ := filepath.Glob(pattern)
	require.Len(t, paths, 1)
	data, err := os.ReadFile(paths[0])
	require.NoError(t, err)
	require.NoError(t, os.Remove(paths[0]))
	data = change(data)
	if data != nil {
		require.NoError(t, os.WriteFile(paths[0], data, 0o600))
	}
}

func TestDamageIsRefusedAndLeftAsItIs(t *testing.T) {
	for _, pattern := range []string{"checkpoint", "journal-*", "badger/MANIFEST", "badger/*.sst", "badger/*.vlog"} {
		for how, change := range map[string]func([]byte) []byte{
			"flipped": func(data []byte) []byte { data[len(data)/2] ^= 1; return data },
			"halved":  func(data []byte) []byte { return data[:len(data)/2] },
			"emptied": func(data []byte) []byte { return data[:0] },
			"removed": func([]byte) []byte { return nil },
		} {
			t.Run(pattern+" "+how, func(t *testing.T) {
				dir := unpack(t, "directed-checkpoint-closed")
				spoil(t, filepath.Join(dir, pattern), change)
				before := fingerprint(t, dir)
				_, err := readAll(dir)
				require.Error(t, err)
				assert.Equal(t, before, fingerprint(t, dir))
			})
		}
	}
}

func TestWhatAKillLeavesIsIgnoredAndRemoved(t *testing.T) {
	dir := unpack(t, "directed-checkpoint-closed")
	want, err := readAll(dir)
	require.NoError(t, err)
	spoil(t, filepath.Join(dir, "journal-*"), func(data []byte) []byte { return append(data, "\x40a torn tail"...) })
	require.NoError(t, os.Mkdir(filepath.Join(dir, "badger.tmp"), 0o700))
	for name, data := range map[string]string{
		"checkpoint.tmp": "half", "journal-00000001": "outdated", "journal-00000003.tmp": "", "journal-notes": "not ours",
		"badger/000009.vlog": "", "badger/00009.mem": "", "badger.tmp/MANIFEST": "half",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(data), 0o600))
	}
	got, err := readAll(dir)
	require.NoError(t, err)
	assert.Equal(t, want, got)

	require.NoError(t, os.Mkdir(filepath.Join(dir, "badger.tmp"), 0o700))
	for range 2 {
		require.NoError(t, Remove(dir))
		left, _ := fs.Glob(os.DirFS(dir), "*")
		assert.Equal(t, []string{"fakestash.format", "fakestash.lock", "journal-notes"}, left)
	}
}

func FuzzRecord(f *testing.F) {
	f.Add([]byte("\x02\x01\x07\x00\x02\x04SPOP\x01s"))
	f.Add([]byte("\x02\x02\x01k\x03\x01h\x04\x02\x04\x06\x05\x01\x04user"))
	f.Add([]byte("\x02\x01\x00\x00\x00"))
	f.Add([]byte("\x02\x06"))
	f.Fuzz(func(t *testing.T, data []byte) {
		record, err := parseRecord(data)
		if err != nil {
			require.ErrorIs(t, err, codec.ErrMalformed)
			return
		}
		for _, step := range record.Steps {
			require.NotNil(t, step)
			if command, ok := step.(Command); ok {
				require.NotEmpty(t, command.Args)
			}
		}
	})
}
