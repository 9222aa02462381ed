package server

import (
	"archive/zip"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// datadir-1.zip holds each of these keys twice, with another word for @: from before a
// checkpoint, and from after it.
var fixtureReads = map[string]string{
	"GET @:string": "hello", "GET @:ttl": "soon", "EXISTS @:gone": "0", "GET @:medium": "PAD",
	"GETRANGE @:chunks 599999 -1": "\x00end", "GET total": "42", "BITPOS @:bits 1": "9", "PFCOUNT @:hll": "3",
	"LRANGE @:list 0 -1": "[a b c]", "LRANGE @:biglist 0 -1": "[PAD z]",
	"ZRANGE @:zset 0 -1 WITHSCORES": "[b -inf a 1.5]", "ZSCORE @:geo Palermo": "3479099956230698",
	"HGETALL @:hash": "[a 1 b 2]", "HGETALL @:bighash": "[a PAD b 2]",
	"XRANGE @:stream - +": "[[1-1 [f v]] [2-1 [g w]]]", "XPENDING @:stream group": "[1 1-1 1-1 [[reader 1]]]",
	"JSON.GET @:json": `{"a":[1,2.5,null],"b":"c"}`, "GET @:script": "scripted", "FCALL @ 0": "from @",
	"ACL GETUSER @": "[flags [on] passwords [] commands -@all +get keys [@:*] channels []]",
}

func fixtureText(text, half string) string {
	return strings.NewReplacer("@all", "@all", "@", half, "PAD", strings.Repeat("pad", 200)).Replace(text)
}

func TestTheFirstDataDirOpens(t *testing.T) {
	archive, err := zip.OpenReader("testdata/datadir-1.zip")
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, archive))
	require.NoError(t, archive.Close())

	s := openDir(t, dir)
	assert.Equal(t, "33", s.line("DBSIZE"))
	assert.Equal(t, 20*time.Second, s.Now().Sub(dirEpoch))
	for half, age := range map[string]int{"saved": 20, "journaled": 10} {
		check := func(command, want string) {
			assert.Equal(t, fixtureText(want, half), s.line(fixtureText(command, half)), command)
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
