package advice

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/store"
)

var plan = limits.PayAsYouGo()

func noKind(string) bool { return false }

// sized is a value of which only the measures matter.
type sized struct {
	store.Value
	kind   store.Kind
	length int
}

func (v *sized) Kind() store.Kind { return v.kind }
func (v *sized) Len() int         { return v.length }
func (v *sized) Size() int64      { return int64(v.length) }

func (c *Collector) hash(key string, fields int) {
	c.Change(&Change{Key: []byte(key), Value: &sized{kind: store.Hash, length: fields}, Event: "hset"}, nil, &plan)
}

// letters spells a number as a word that looks like no id.
func letters(n int) string {
	return string([]byte{'g' + byte(n%20), 'g' + byte(n/20%20), 'g' + byte(n/400%20), 'g' + byte(n/8000%20)})
}

func TestShape(t *testing.T) {
	for key, want := range map[string]string{
		"user:123:cart":                          "user:*:cart",
		"{user:9}:orders":                        "{user:*}:orders",
		"api:v2:log:2026-1-2":                    "api:v2:log:*",
		"s:abcdefab-cdef-4bcd-abcd-efabcdefabcd": "s:*",
		"inbox:ann.lee@example.com:new":          "inbox:*:new",
		"@upstash/ratelimit:10.0.0.1:17":         "@upstash/ratelimit:*:*",
		"token:xQpLmZrT":                         "token:*",
		"userSessions":                           "userSessions",
		"cart17":                                 "cart*",
		"job_17_log":                             "job_*_log",
		"":                                       "",
	} {
		assert.Equal(t, want, shape([]byte(key)), key)
	}
}

func TestSizesInWords(t *testing.T) {
	assert.Equal(t, []string{"1,023 bytes", "1.5 KB", "10 MB"}, []string{Bytes(1023), Bytes(1536), Bytes(10 << 20)})
}

func TestWordsAsIDsAreGrouped(t *testing.T) {
	var c Collector
	for i := range 1000 {
		c.hash("user:"+letters(i)+":cart", 20_000+i)
	}
	c.hash("user:ann:orders", 10_001)
	found, omitted := c.Findings(&plan, nil, noKind)
	require.Len(t, found, 2)
	assert.Zero(t, omitted)
	assert.Equal(t, `The hash "user:`+letters(999)+`:cart" reached 20,999 fields. It is the worst of 1,000 keys like "user:*:cart".`, found[0].Message)
	assert.Equal(t, "user:ann:orders", found[1].Group)
}

func TestFloodIsBoundedAndKeepsTheWorst(t *testing.T) {
	const keys = maxSubjects + 2*maxGroups
	var c Collector
	for i := range keys {
		c.hash(letters(i), 10_001)
		if i == 3000 {
			_, omitted := c.Findings(&plan, nil, noKind)
			assert.Equal(t, 3001-perForm, omitted)
		}
	}
	c.hash("worst", 10_002)
	found, omitted := c.Findings(&plan, nil, noKind)
	require.Len(t, found, perForm)
	assert.Equal(t, "worst", found[0].Key)
	assert.GreaterOrEqual(t, omitted, maxSubjects)
	tally := &c.tallies[bigCollection]
	assert.Equal(t, []int{maxGroups, maxSubjects, maxSubjects}, []int{len(tally.groups), len(tally.subjects), len(tally.dropped)})

	c.Reset()
	found, omitted = c.Findings(&plan, nil, noKind)
	assert.Empty(t, found)
	assert.Zero(t, omitted)
}

func TestOrderOfArrivalDoesNotMatter(t *testing.T) {
	run := func(seed uint64) []Finding {
		var c Collector
		var clients sync.WaitGroup
		for client := range uint64(4) {
			clients.Go(func() {
				for _, i := range rand.New(rand.NewPCG(seed, client)).Perm(300) {
					c.hash(fmt.Sprintf("%s:%d", letters(i%15), i), 10_001+i%2)
				}
				c.Findings(&plan, nil, noKind)
			})
		}
		clients.Wait()
		found, _ := c.Findings(&plan, nil, noKind)
		return found
	}
	want := run(1)
	require.Len(t, want, perForm)
	assert.EqualValues(t, 20, want[0].Count)
	assert.Equal(t, want, run(2))
}

func TestDiskFailureComesFirst(t *testing.T) {
	var c Collector
	c.hash("h", 10_001)
	found, _ := c.Findings(&plan, errors.New("no space left"), noKind)
	require.Len(t, found, 2)
	assert.Equal(t, "disk-failure", found[0].Kind)
	assert.Contains(t, found[0].Message, "no space left")
}

func TestListsThatCameAndWentLeaveRoom(t *testing.T) {
	var c Collector
	var keys store.Keyspace
	push := func(key []byte, length int) {
		c.Change(&Change{Key: key, Value: &sized{kind: store.List, length: length}, Event: "rpush"}, &keys, &plan)
	}
	for i := range 50_000 {
		key := fmt.Append(nil, i)
		push(key, 1000)
		c.Change(&Change{Key: key, Event: "del"}, &keys, &plan)
	}
	push([]byte("log"), 1000)
	push([]byte("log"), 1001)
	found, _ := c.Findings(&plan, nil, noKind)
	require.Len(t, found, 1)
	assert.Equal(t, "log", found[0].Key)
}

func TestRepeatedChangesDoNotAllocate(t *testing.T) {
	var c Collector
	var keys store.Keyspace
	for _, v := range []*sized{{kind: store.Hash}, {kind: store.Hash, length: 20_000}, {kind: store.List, length: 2000}} {
		a, b := Change{Key: []byte("a:1"), Value: v, Event: "rpush"}, Change{Key: []byte("a:2"), Value: v, Event: "rpush"}
		assert.Zero(t, testing.AllocsPerRun(100, func() {
			v.length++
			c.Change(&a, &keys, &plan)
			c.Change(&b, &keys, &plan)
		}))
	}
}
