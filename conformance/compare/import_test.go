package compare

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/conformance/internal/fake"
	"github.com/fakestash/fakestash/conformance/internal/match"
	"github.com/fakestash/fakestash/conformance/internal/stock"
	"github.com/fakestash/fakestash/conformance/internal/wire"
	"github.com/fakestash/fakestash/server"
)

// TestImport draws data in Redis. Even seeds keep it out of the packed types.
func TestImport(t *testing.T) {
	dir := t.TempDir()
	redis := dialRedis(t, dir)
	eachSequence(t, true, func(s source, seed uint64, steps []step) (int, error) {
		if s.protocol == 3 {
			return 0, nil
		}
		_, err := redis.Call("FLUSHALL")
		for _, kind := range []string{"hash", "set", "zset"} {
			_, failure := redis.Call("CONFIG", "SET", kind+"-max-listpack-entries", fmt.Sprint(seed%2*128))
			err = errors.Join(err, failure)
		}
		for _, next := range steps {
			for _, args := range next.sent {
				_, failure := new(pair).send(redis, next, args)
				err = errors.Join(err, failure)
			}
		}
		_, _ = redis.Do("DISCARD")
		if _, failure := redis.Call("SAVE"); err != nil || failure != nil {
			return len(steps), errors.Join(err, failure)
		}
		return len(steps), importsAs(redis, filepath.Join(dir, "dump.rdb"))
	})
}

func TestFilesOfEachRedis(t *testing.T) {
	for _, version := range []string{"6.2", "7.0", "8.6"} {
		file, err := os.ReadFile("../../server/internal/rdb/testdata/redis-" + version + ".rdb")
		require.NoError(t, err)
		path := filepath.Join(t.TempDir(), "dump.rdb")
		require.NoError(t, os.WriteFile(path, file, 0o600))
		require.NoError(t, importsAs(dialRedis(t, filepath.Dir(path)), path), version)
	}
}

// A listpack's item ends in its size, which takes another byte at each of these.
func TestPayloadsWithItemsOfEverySize(t *testing.T) {
	dir := t.TempDir()
	redis := dialRedis(t, dir)
	for _, edge := range []int{1 << 6, 1 << 7, 1 << 12, 1 << 14} {
		for size := edge - 7; size <= edge; size++ {
			_, err := redis.Call("XADD", "s", "*", "f", strings.Repeat("x", size))
			require.NoError(t, err)
		}
	}
	_, err := redis.Call("SAVE")
	require.NoError(t, err)
	require.NoError(t, importsAs(redis, filepath.Join(dir, "dump.rdb")))
}

func dialRedis(t *testing.T, dir string) *wire.Client {
	redis, err := wire.Dial(stock.Start(t, "--dir", dir, "--sanitize-dump-payload", "yes"), 2)
	require.NoError(t, err)
	t.Cleanup(func() { _ = redis.Close() })
	return redis
}

// importsAs checks that a file gives the data of Redis, and that payloads then carry it both ways.
func importsAs(redis *wire.Client, path string) error {
	s, err := server.Start(server.WithImport(path))
	if err != nil {
		return err
	}
	defer s.Close()
	ours, err := fake.Server{Server: s}.Connect(2)
	if err != nil {
		return err
	}
	defer ours.Close()
	p := pair{before: tick, sides: [2]side{{"redis", redis, redis}, {"fakestash", ours, ours}}}
	if err := errors.Join(p.compareState(), p.same(match.Rule{}, "FUNCTION", "LIST", "WITHCODE")); err != nil {
		return fmt.Errorf("after the import: %w", err)
	}
	for _, way := range [][2]side{{p.sides[0], p.sides[1]}, {p.sides[1], p.sides[0]}} {
		if err := errors.Join(copyKeys(way[0].client, way[1].client), p.compareState()); err != nil {
			return fmt.Errorf("after the payloads of %s: %w", way[0].name, err)
		}
	}
	return nil
}

func copyKeys(from, to *wire.Client) error {
	keys, err := from.Call("KEYS", "*")
	for _, key := range keys.Texts() {
		payload, dumpErr := from.Call("DUMP", key)
		deadline, ttlErr := from.Call("PEXPIRETIME", key)
		_, restoreErr := to.Call("RESTORE", key, strings.Replace(deadline.String(), "-1", "0", 1), payload.Text, "REPLACE", "ABSTTL")
		err = errors.Join(err, dumpErr, ttlErr, restoreErr)
	}
	return err
}
