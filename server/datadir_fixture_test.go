package server

import (
	"archive/zip"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var newFixture = flag.String("new-fixture", "", "write a data directory in the present format to this new `archive`")

// Every later release must open the archives, so these lists only grow with a
// new format, and for its archive alone. Each runs twice, before a checkpoint and
// after it, with another word for @. PAD is long enough to send a value to Badger.
var (
	fixtureWrites = []string{
		"SET @:string hello", "SET @:ttl soon EX 1000", "SET @:gone soon EX 5", "SET @:medium PAD", "SETRANGE @:chunks 600000 end",
		"INCRBY total 21", "SETBIT @:bits 9 1", "PFADD @:hll a b c",
		"RPUSH @:list a b c", "RPUSH @:biglist PAD z", "EXPIRE @:biglist 2000",
		"SADD @:set c a b d", "SPOP @:set",
		"ZADD @:zset 1.5 a -inf b", "GEOADD @:geo 13.361389 38.115556 Palermo",
		"HSET @:hash a 1 b 2 c 3", "HEXPIRE @:hash 500 FIELDS 1 a", "HEXPIRE @:hash 5 FIELDS 1 c",
		"HSET @:bighash a PAD b 2", "HEXPIRE @:bighash 700 FIELDS 1 b",
		"XADD @:stream 1-1 f v", "XADD @:stream 2-1 g w", "XGROUP CREATE @:stream group 0",
		"XREADGROUP GROUP group reader COUNT 1 STREAMS @:stream >",
		`JSON.SET @:json $ {"a":[1,2.5,null],"b":"c"}`,
		"EVAL return(redis.call('SET',KEYS[1],'scripted')) 1 @:script",
		"ACL SETUSER @ on ~@:* +get",
	}
	fixtureReads = map[string]string{
		"GET @:string": "hello", "GET @:ttl": "soon", "EXISTS @:gone": "0", "GET @:medium": "PAD",
		"GETRANGE @:chunks 599999 -1": "\x00end", "GET total": "42", "BITPOS @:bits 1": "9", "PFCOUNT @:hll": "3",
		"LRANGE @:list 0 -1": "[a b c]", "LRANGE @:biglist 0 -1": "[PAD z]",
		"ZRANGE @:zset 0 -1 WITHSCORES": "[b -inf a 1.5]", "ZSCORE @:geo Palermo": "3479099956230698",
		"HGETALL @:hash": "[a 1 b 2]", "HGETALL @:bighash": "[a PAD b 2]",
		"XRANGE @:stream - +": "[[1-1 [f v]] [2-1 [g w]]]", "XPENDING @:stream group": "[1 1-1 1-1 [[reader 1]]]",
		"JSON.GET @:json": `{"a":[1,2.5,null],"b":"c"}`, "GET @:script": "scripted", "FCALL @ 0": "from @",
		"ACL GETUSER @": "[flags [on] passwords [] commands -@all +get keys [@:*] channels []]",
	}
)

func fixtureText(text, half string) string {
	return strings.NewReplacer("@all", "@all", "@", half, "PAD", strings.Repeat("pad", 200)).Replace(text)
}

func writeFixture(t *testing.T, path string) {
	s := openDir(t, t.TempDir(), WithSeed(1))
	for _, half := range []string{"saved", "journaled"} {
		for _, command := range fixtureWrites {
			s.line(fixtureText(command, half))
		}
		s.must("FUNCTION", "LOAD", fixtureText("#!lua name=@\nredis.register_function('@', function() return 'from @' end)", half))
		s.FastForward(10 * time.Second)
		if half == "saved" {
			s.checkpoint()
		}
	}
	require.NoError(t, s.Close())
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	require.NoError(t, err)
	archive := zip.NewWriter(file)
	require.NoError(t, archive.AddFS(os.DirFS(s.dir)))
	require.NoError(t, archive.Close())
	require.NoError(t, file.Close())
}

func TestDataDirOfEveryReleaseOpens(t *testing.T) {
	if *newFixture != "" {
		writeFixture(t, *newFixture)
	}
	paths, _ := filepath.Glob(filepath.Join("testdata", "datadir-*.zip"))
	require.NotEmpty(t, paths)
	for _, path := range paths {
		archive, err := zip.OpenReader(path)
		require.NoError(t, err)
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, archive))
		require.NoError(t, archive.Close())

		s := openDir(t, dir)
		assert.Equal(t, "33", s.line("DBSIZE"))
		assert.Equal(t, 20*time.Second, s.Now().Sub(dirEpoch))
		for half, age := range map[string]int{"saved": 20, "journaled": 10} {
			check := func(command, want string) {
				assert.Equal(t, fixtureText(want, half), s.line(fixtureText(command, half)), "%s: %s", path, command)
			}
			for command, want := range fixtureReads {
				check(command, want)
			}
			check("TTL @:ttl", fmt.Sprint(1000-age))
			check("TTL @:biglist", fmt.Sprint(2000-age))
			check("HTTL @:hash FIELDS 2 a b", fmt.Sprint([]int{500 - age, -1}))
			check("HTTL @:bighash FIELDS 2 a b", fmt.Sprint([]int{-1, 700 - age}))
			check("XPENDING @:stream group - + 10", fmt.Sprintf("[[1-1 reader %d 1]]", age*1000))
		}
		assert.Equal(t, "[c b d]", s.line("SMEMBERS saved:set"))
		assert.Equal(t, "[c a b]", s.line("SMEMBERS journaled:set"))
	}
}
