package hostile

import (
	"cmp"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/conformance/internal/fake"
	"github.com/fakestash/fakestash/server"
)

const (
	most     = "9223372036854775807"
	billion  = "1000000000"
	tooLarge = "max request size exceeded"
	tooLong  = "more than fakestash handles"
	elements = 50_000
)

// greedy is a small command that asks for much. In its text, word*N is N such
// words, (text)*N repeats text within a word, and ~ is a space.
type greedy struct {
	command string
	want    string // a pattern for the reply under default limits
	off     string // the same with limits off, if it differs; "-" if it is not run
	mib     uint64 // what it may allocate under default limits, if more than 8 MiB
	offMiB  uint64 // the same with limits off, if it differs
}

var greedyCommands = []greedy{
	{command: "SETRANGE new 536870912 x", want: "exceeds maximum|record size"},
	{command: "SETRANGE new " + most + " x", want: "exceeds maximum|record size"},
	{command: "SETRANGE new 536870911 x", want: "record size", off: "536870912", offMiB: 520},
	{command: "SETBIT new 4294967295 1", want: "record size", off: "-"},
	{command: "SETBIT new 4294967296 1", want: "out of range"},
	{command: "BITFIELD new SET u8 #536870911 1", want: "record size", off: "-"},
	{command: "BITFIELD new SET u8 #" + most + " 1", want: "out of range"},
	{command: "BITFIELD_RO string GET u8 #536870911", want: "0"},
	{command: "GETRANGE string 0 " + most, want: "12"},
	{command: "BITCOUNT string -" + most + " " + most + " BIT", want: "6"},
	{command: "BITOP XOR new wide*5001", want: "1000000"},
	{command: "MGET wide*5000", want: tooLarge, off: tooLong, mib: 48, offMiB: 200},
	{command: "PFCOUNT hll*5000", want: "3"},
	{command: "HMGET fat f*5000", want: tooLarge, off: tooLong, mib: 48, offMiB: 200},
	{command: "HRANDFIELD hash -" + billion + " WITHVALUES", want: tooLarge, off: "out of range"},
	{command: "HRANDFIELD fat -1000000 WITHVALUES", want: tooLarge, off: tooLong, mib: 80, offMiB: 200},
	{command: "HRANDFIELD hash " + billion, want: "a"},
	{command: "HSCAN hash 0 COUNT " + most, want: "a"},
	{command: "HEXPIRE hash 1 FIELDS " + billion + " a", want: "ERR"},
	{command: "HSETEX hash FIELDS " + billion + " a b", want: "ERR"},
	{command: "MSETEX " + billion + " a b", want: "ERR"},
	{command: "LRANGE list -" + most + " " + most, want: "a"},
	{command: "LPOS list a COUNT " + most + " MAXLEN " + most, want: "0 3"},
	{command: "LPOS list a RANK -" + most, want: "nil"},
	{command: "LPOP list " + most, want: "a"},
	{command: "LMPOP 1 list LEFT COUNT " + most, want: "list"},
	{command: "LMPOP " + billion + " list LEFT", want: "ERR"},
	{command: "SRANDMEMBER set -" + most, want: tooLarge, off: "out of range"},
	{command: "SRANDMEMBER set -4000000", want: tooLarge, off: "-"},
	{command: "SPOP set " + most, want: "a"},
	{command: "SUNIONSTORE new members*5000", want: "50000", mib: 32},
	{command: "SINTERCARD 5000 members*5000", want: "50000"},
	{command: "SDIFFSTORE new members set*5000", want: "49999", mib: 32},
	{command: "ZRANDMEMBER zset -" + billion + " WITHSCORES", want: tooLarge, off: "out of range"},
	{command: "ZRANDMEMBER scores -4000000 WITHSCORES", want: tooLarge, off: "-"},
	{command: "ZPOPMIN zset " + most, want: "c"},
	{command: "ZMPOP 1 zset MAX COUNT " + most, want: "d"},
	{command: "ZRANGE zset -inf +inf BYSCORE LIMIT 1 " + most, want: "a"},
	{command: "ZUNIONSTORE new 2000 scores*2000", want: "50000", mib: 32},
	{command: "ZINTERSTORE new 2000 scores*1000 members*1000", want: "50000", mib: 32},
	{command: "ZINTERCARD 2000 scores*2000", want: "50000"},
	{command: "ZDIFFSTORE new 2001 scores members*2000", want: "0"},
	{command: "ZUNION " + billion + " zset", want: "ERR"},
	{command: "GEOSEARCH geo FROMLONLAT 0 0 BYRADIUS 1e300 km COUNT " + most + " ANY", want: "a"},
	{command: "GEOSEARCH geo FROMLONLAT 0 85 BYBOX 1e300 1e-300 km COUNT " + most, want: `\[\]`},
	{command: "XRANGE stream - + COUNT " + most, want: "1-1"},
	{command: "XREAD STREAMS log*5000 0*5000", want: tooLarge, off: tooLong, mib: 48, offMiB: 200},
	{command: "XREADGROUP GROUP g a COUNT " + most + " STREAMS stream 0", want: "1-1|Pending Entries"},
	{command: "XPENDING stream g - + " + most, want: "1-1"},
	{command: "XAUTOCLAIM stream g a 0 0 COUNT " + billion, want: "1-1"},
	{command: "XCLAIM log g a 0 1-1*5000", want: tooLarge, off: "-", mib: 48},
	{command: "XINFO STREAM stream FULL COUNT " + most, want: "length"},
	{command: "XDELEX stream IDS " + billion + " 1-1", want: "ERR"},
	{command: "JSON.SET new $ ([)*100000", want: "max depth"},
	{command: "JSON.GET json $([?(@)*5000", want: "ERR"},
	{command: "JSON.GET deep $(..*)*20", want: "ERR", mib: 256},
	{command: "JSON.GET deep $([0,0])*60", want: "ERR", mib: 256},
	{command: "JSON.GET deep INDENT (x)*50000 $..*", want: "ERR", mib: 128},
	{command: "JSON.MGET numbers*5000 $", want: "more work", mib: 200},
	{command: "JSON.MGET numbers*5000 $..x", want: `\[\]|ERR`, mib: 100},
	{command: "JSON.GET numbers $*5000", want: "0,0"},
	{command: `JSON.SET numbers $[*] "(x)*50000"`, want: "ERR", mib: 64},
	{command: "JSON.ARRINSERT json $.a " + billion + " 1", want: "ERR"},
	{command: "JSON.GET json $.a[-" + billion + ":" + billion + "]", want: "2.5"},
	{command: "KEYS (*a)*100b", want: `\[\]`},
	{command: "SCAN 0 COUNT " + most + " MATCH (*a)*100b", want: `\[\]`},
	{command: "ACL GENPASS " + billion, want: "ERR", off: "-"},
	{command: "EVAL return " + billion, want: "ERR"},
	{command: "EVAL return(redis.call('ZRANDMEMBER','scores',-4e6,'WITHSCORES')) 0", want: tooLarge, off: "-"},
	{command: "EVAL return(('x'):rep(2^40)) 0", want: "ERR"},
	{command: "EVAL return(#(''):rep(2^40)) 0", want: "0|ERR"},
	{command: "EVAL return(unpack({},1,2^30)) 0", want: "ERR"},
	{command: "EVAL local~s='x'~for~i=1,99~do~s=s..s~end 0", want: "ERR", mib: 600},
	{command: "EVAL return(({)*5000(})*5000) 0", want: "ERR", mib: 32},
	{command: "EVAL local~function~f()return~1+f()end~f() 0", want: "ERR", mib: 64},
	{command: "EVAL return(('a'):rep(200):find(('a*'):rep(40)..'b')) 0", want: "timed out", off: "-"},
	{command: "EVAL local~t={}~for~i=1,60~do~t={t,t}~end~return~t 0", want: "ERR", off: "-", mib: 100},
	{command: "EVAL local~t={}~for~i=1,60~do~t={t,t}~end~return~cjson.encode(t) 0", want: "ERR", off: "-", mib: 256},
	{command: "EVAL local~t={ok=('x'):rep(1e6)}~for~i=1,12~do~t={t,t}~end~return~t 0", want: "ERR", off: "-", mib: 100},
	{command: "EVAL local~t={err=('x'):rep(1e6)}~for~i=1,12~do~t={t,t}~end~return~t 0", want: "ERR", off: "-", mib: 100},
	{command: "EVAL return(#redis.call('MGET',unpack(KEYS))) 5000 wide*5000", want: "ERR", mib: 200},
}

func (g greedy) args() (args []string) {
	for word := range strings.FieldsSeq(g.command) {
		word = repeatedText.ReplaceAllStringFunc(strings.ReplaceAll(word, "~", " "), func(part string) string {
			m := repeatedText.FindStringSubmatch(part)
			n, _ := strconv.Atoi(m[2])
			return strings.Repeat(m[1], n)
		})
		n := 1
		if m := repeatedWord.FindStringSubmatch(word); m != nil {
			word = m[1]
			n, _ = strconv.Atoi(m[2])
		}
		args = append(args, slices.Repeat([]string{word}, n)...)
	}
	return args
}

var (
	repeatedText = regexp.MustCompile(`\((\[\?\(@|[^()]+)\)\*(\d+)`)
	repeatedWord = regexp.MustCompile(`^([\w$-]+)\*(\d+)$`)
)

// bigKeys make what the greedy commands multiply.
func bigKeys() [][]string {
	wide := strings.Repeat("x", 1e6)
	members, scores := []string{"SADD", "members"}, []string{"ZADD", "scores"}
	for i := range elements {
		members = append(members, strconv.Itoa(i))
		scores = append(scores, "0.1", strconv.Itoa(i))
	}
	return [][]string{
		members, scores,
		{"SET", "wide", wide}, {"HSET", "fat", "f", wide}, {"SET", strings.Repeat("a", 1000), "v"},
		{"XADD", "log", "1-1", "f", wide}, {"XGROUP", "CREATE", "log", "g", "0"},
		{"XREADGROUP", "GROUP", "g", "a", "STREAMS", "log", ">"},
		{"JSON.SET", "deep", "$", strings.Repeat("[", 100) + strings.Repeat("]", 100)},
		{"JSON.SET", "numbers", "$", "[0" + strings.Repeat(",0", elements) + "]"},
	}
}

func TestSmallCommandsThatAskForMuch(t *testing.T) {
	s := server.RunT(t)
	exchange(t, s, bigKeys())
	c, err := fake.Server{Server: s}.Connect(2)
	require.NoError(t, err)
	defer c.Close()
	check := func(g greedy, limits, want string, mib uint64, run func() string) {
		if mib > 64 && testing.Short() || want == "-" {
			return
		}
		exchange(t, s, append([][]string{append([]string{"DEL", "new"}, sampleKeys...)}, samples...))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		reply := run()
		runtime.ReadMemStats(&after)
		allocated := (after.TotalAlloc - before.TotalAlloc) >> 20
		assert.Regexp(t, want, reply, "limits %s: %s", limits, g.command)
		assert.NotContains(t, reply, "internal error", g.command)
		assert.LessOrEqual(t, allocated, mib, "MiB allocated with limits %s: %s", limits, g.command)
	}
	for _, g := range greedyCommands {
		args := g.args()
		mib := cmp.Or(g.mib, 8)
		check(g, "on", g.want, mib, func() string {
			reply, err := c.Do(args...)
			require.NoError(t, err, g.command)
			return fmt.Sprintf("%.300v", reply)
		})
		check(g, "off", cmp.Or(g.off, g.want), cmp.Or(g.offMiB, mib), func() string {
			words := make([]any, len(args))
			for i, arg := range args {
				words[i] = arg
			}
			reply, err := s.Do(words...)
			if err != nil {
				return err.Error()
			}
			return fmt.Sprint(reply)
		})
	}
}

// A reply that is too long to store on trust is measured, and then made again.
func TestALongReplyArrivesWholeWithLimitsOff(t *testing.T) {
	s := server.RunT(t)
	wide := strings.Repeat("x", 1<<20)
	exchange(t, s, [][]string{{"SET", "k", wide}})
	reply, err := s.Do(slices.Concat([]any{"MGET"}, slices.Repeat([]any{"k"}, 65), []any{"missing"})...)
	require.NoError(t, err)
	assert.True(t, slices.Equal(append(slices.Repeat([]any{wide}, 65), nil), reply.([]any)))
}

func TestAnErrorLateInALongTransactionIsKept(t *testing.T) {
	wide := strings.Repeat("x", 200<<10)
	replies := exchange(t, startSmall(t), [][]string{
		{"SET", "k", wide}, {"MULTI"}, {"GET", "k"}, {"GET", "k"}, {"INCR", "k"}, {"PING"}, {"EXEC"},
	})
	assert.Equal(t, []string{"ERR value is not an integer or out of range", "PONG"}, replies[6].Texts()[2:])
}
