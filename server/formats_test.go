package server_test

// The release of each format wrote the archives in its folder of testdata: for format 1,
// commit 9d7e6d6. They cannot be made again by later code, so never rewrite one. Each holds
// a data directory, and in contents.txt what contentsOf gave in that release.
//
// Format 1's grammar archives come from many short sequences of conformance/compare's
// grammars, each with its own prefix on its keys so that its results last. Their
// journals have every write command of that release. The others aim at what a
// later release is apt to change, such as the order of a set or the slack of a trim.
// A name says whether the server was closed or got SIGKILL.
//
// The archives in faults have a blocked XREADGROUP that then failed. That commit
// cannot reopen them rightly, so their contents are what it held before it stopped.

import (
	"archive/zip"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
	"github.com/fakestash/fakestash/server/internal/durable/powercut"
)

var newArchive = flag.String("new-archive", "", "write a data directory in the present format to this new `archive`")

func TestEveryFormatOpens(t *testing.T) {
	if *newArchive != "" {
		writeArchive(t, *newArchive)
	}
	paths, _ := filepath.Glob("testdata/format*/*.zip")
	faults, _ := filepath.Glob("testdata/format*/faults/*.zip")
	require.True(t, len(paths) > 0 && len(faults) > 0)
	for _, path := range slices.Concat(paths, faults) {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			dir, want := unpack(t, path)
			requireContents(t, dir, want)
			requireContents(t, dir, want) // from what the first opening left
		})
	}
}

// writeArchive runs testdata/every-step.txt twice, with another word for each {half}: once for a
// checkpoint, and once for the log.
func writeArchive(t *testing.T, path string) {
	steps, err := os.ReadFile("testdata/every-step.txt")
	require.NoError(t, err)
	root := t.TempDir()
	for _, half := range []string{"saved", "logged"} {
		s := openArchived(t, filepath.Join(root, "data"))
		words := strings.NewReplacer("{half}", half, "{long}", strings.Repeat("long", 10_000), `\s`, " ", `\n`, "\n")
		for line := range strings.Lines(string(steps)) {
			var args []any
			for word := range strings.FieldsSeq(line) {
				args = append(args, words.Replace(word))
			}
			switch {
			case len(args) == 0 || args[0] == "#":
			case args[0] == "wait":
				s.FastForward(10 * time.Second)
				s.SetTime(s.Now().Add(-7 * time.Second))
			default:
				preset(t, s, args...)
			}
		}
		if half == "saved" {
			preset(t, s, "SETRANGE", "worth-a-checkpoint", 0, strings.Repeat("x", 1<<20))
			preset(t, s, "DEL", "worth-a-checkpoint")
		}
		require.NoError(t, os.WriteFile(filepath.Join(root, "contents.txt"), []byte(strings.Join(contentsOf(t, s), "")), 0o600))
		require.NoError(t, s.Close())
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	require.NoError(t, err)
	archive := zip.NewWriter(file)
	require.NoError(t, errors.Join(archive.AddFS(os.DirFS(root)), archive.Close(), file.Close()))
}

// unpack returns a new copy of an archive's data directory, and what it must hold.
func unpack(t *testing.T, path string) (dir string, contents []string) {
	archive, err := zip.OpenReader(path)
	require.NoError(t, err)
	defer archive.Close()
	dir = t.TempDir()
	require.NoError(t, os.CopyFS(dir, archive))
	text, err := fs.ReadFile(archive, "contents.txt")
	require.NoError(t, err)
	return filepath.Join(dir, "data"), slices.Collect(strings.Lines(string(text)))
}

func openArchived(t *testing.T, dir string) *server.Server {
	s, err := server.Start(server.WithDataDir(dir), server.WithLatency(server.LatencyOff),
		server.WithManualClock(time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)))
	require.NoError(t, err)
	return s
}

// requireContents opens a directory, compares it, and closes it.
func requireContents(t *testing.T, dir string, want []string) {
	t.Helper()
	s := openArchived(t, dir)
	defer s.Close()
	got := contentsOf(t, s)
	for i := range min(len(want), len(got)) {
		if want[i] != got[i] {
			t.Fatalf("line %d of the contents differs, after %.100q:\nwant %.2000s\n got %.2000s", i+1, got[max(i-1, 0)], want[i], got[i])
		}
	}
	require.Equal(t, len(want), len(got), "lines of contents")
	require.NoError(t, s.Close())
}

// contentsOf returns all that a data directory keeps, as lines of commands and
// their replies. Replies whose order means nothing are sorted.
func contentsOf(t *testing.T, s *server.Server) (lines []string) {
	do := func(args ...any) any {
		reply, err := s.Do(args...)
		require.NoError(t, err, "%q", args)
		return reply
	}
	note := func(reply any, args ...any) {
		lines = append(lines, "> "+replyText(args)+"\n", replyText(reply)+"\n")
	}
	ask := func(args ...any) { note(do(args...), args...) }
	askSorted := func(args ...any) []any {
		items := do(args...).([]any)
		slices.SortFunc(items, func(a, b any) int { return strings.Compare(a.(string), b.(string)) })
		note(items, args...)
		return items
	}

	ask("TIME")
	ask("FUNCTION", "LIST", "WITHCODE")
	for _, user := range askSorted("ACL", "USERS") {
		if user != "default" && user != "default_ro" { // each start sets their tokens
			ask("ACL", "GETUSER", user)
		}
	}
	for _, key := range askSorted("KEYS", "*") {
		ask("PEXPIRETIME", key)
		switch do("TYPE", key) {
		case "string":
			ask("GET", key)
		case "list":
			ask("LRANGE", key, "0", "-1")
		case "set":
			askSorted("SMEMBERS", key)
		case "zset":
			ask("ZRANGE", key, "0", "-1", "WITHSCORES")
		case "hash":
			fields := askSorted("HKEYS", key)
			ask(append([]any{"HMGET", key}, fields...)...)
			ask(append([]any{"HPEXPIRETIME", key, "FIELDS", len(fields)}, fields...)...)
		case "stream":
			ask("XINFO", "STREAM", key, "FULL", "COUNT", "0")
		case "array":
			ask("ARSCAN", key, "0", "18446744073709551614")
			ask("ARNEXT", key)
		case "vector":
			ask("VECTOR.QUERY", key, "TOPK", "10", "VALUES", "2", "1", "0")
		case "search":
			ask("SEARCH.COUNT", key, `{"b":"cd"}`)
			ask("SEARCH.LISTALIASES")
		default:
			ask("JSON.GET", key)
		}
	}
	return lines
}

func replyText(reply any) string {
	switch reply := reply.(type) {
	case string:
		return fmt.Sprintf("%+q", reply)
	case []any:
		texts := make([]string, len(reply))
		for i, item := range reply {
			texts[i] = replyText(item)
		}
		return "[" + strings.Join(texts, " ") + "]"
	}
	return fmt.Sprint(reply)
}

// What a power cut leaves at each sync includes all that a kill there would leave.
func TestFormat1MigrationSurvivesACutAtAnySync(t *testing.T) {
	dir, want := unpack(t, "testdata/format1/directed-checkpoint-closed.zip")
	badger := os.DirFS(filepath.Join(dir, "badger"))
	folder := powercut.Watch(t, dir)
	var mu sync.Mutex
	var images []string
	folder.OnSync(func() {
		mu.Lock()
		defer mu.Unlock()
		image := folder.Image(uint64(len(images)))
		if _, err := fs.Stat(badger, "."); err == nil { // an image has no subfolders, and nothing changes this one
			assert.NoError(t, os.CopyFS(filepath.Join(image, "badger"), badger))
		}
		images = append(images, image)
	})
	requireContents(t, dir, want)
	require.Greater(t, len(images), 10)
	for _, image := range images {
		powercut.Watch(t, image) // which spares it real syncs
		requireContents(t, image, want)
		assert.NoFileExists(t, filepath.Join(image, "checkpoint"))
		assert.NoDirExists(t, filepath.Join(image, "badger"))
	}
}
