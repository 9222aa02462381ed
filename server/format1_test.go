package server_test

// Commit 9d7e6d6, the release of format 1, wrote the archives in testdata/format1.
// They cannot be made again by later code, so never rewrite one. Each holds a data
// directory, and in contents.txt what contentsOf gave when that commit reopened it.
//
// The grammar archives come from many short sequences of conformance/compare's
// grammars, each with its own prefix on its keys so that its results last. Their
// journals have every write command of that release. The others aim at what a
// later release is apt to change, such as the order of a set or the slack of a trim.
// A name says whether the server was closed or got SIGKILL.
//
// The archives in faults have a blocked XREADGROUP that then failed. That commit
// cannot reopen them rightly, so their contents are what it held before it stopped.

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
)

func TestFormat1Opens(t *testing.T) {
	paths, _ := filepath.Glob("testdata/format1/*.zip")
	faults, _ := filepath.Glob("testdata/format1/faults/*.zip")
	require.True(t, len(paths) > 0 && len(faults) > 0)
	for _, path := range slices.Concat(paths, faults) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			dir, want := unpackFormat1(t, path)
			requireContents(t, dir, want)
			requireContents(t, dir, want) // from what the first opening left
		})
	}
}

// unpackFormat1 returns a new copy of an archive's data directory, and what it must hold.
func unpackFormat1(t *testing.T, path string) (dir string, contents []string) {
	archive, err := zip.OpenReader(path)
	require.NoError(t, err)
	defer archive.Close()
	dir = t.TempDir()
	require.NoError(t, os.CopyFS(dir, archive))
	text, err := fs.ReadFile(archive, "contents.txt")
	require.NoError(t, err)
	return filepath.Join(dir, "data"), slices.Collect(strings.Lines(string(text)))
}

// requireContents opens a directory with the archives' clock, compares it, and closes it.
func requireContents(t *testing.T, dir string, want []string) {
	t.Helper()
	s, err := server.Start(server.WithDataDir(dir), server.WithLatency(server.LatencyOff),
		server.WithManualClock(time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)))
	require.NoError(t, err)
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
