package miniredis

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	theirs "github.com/alicebob/miniredis/v2"
	"github.com/stretchr/testify/assert"

	ours "github.com/fakestash/fakestash/server/miniredis"
)

// Both packages are called miniredis, so types that agree print alike.
func TestSignatures(t *testing.T) {
	leftOut := []string{"Server", "SwapDB"}
	for _, pair := range [][2]any{
		{theirs.Run, ours.Run}, {theirs.RunT, ours.RunT}, {theirs.RunTLS, ours.RunTLS}, {theirs.NewMiniRedis, ours.NewMiniRedis},
		{theirs.DumpMaxLineLen, ours.DumpMaxLineLen}, {new(theirs.T), new(ours.T)}, {new(theirs.Tester), new(ours.Tester)},
		{new(theirs.Miniredis), new(ours.Miniredis)}, {new(theirs.RedisDB), new(ours.RedisDB)}, {new(theirs.Subscriber), new(ours.Subscriber)},
		{new(theirs.StreamEntry), new(ours.StreamEntry)}, {new(theirs.PubsubMessage), new(ours.PubsubMessage)},
		{new(theirs.PubsubPmessage), new(ours.PubsubPmessage)},
	} {
		want := slices.DeleteFunc(members(reflect.TypeOf(pair[0])), func(member string) bool {
			return slices.Contains(leftOut, strings.Fields(member)[0])
		})
		assert.Subset(t, members(reflect.TypeOf(pair[1])), want)
	}
}

// members lists a type with its exported methods and fields.
func members(t reflect.Type) []string {
	list := []string{t.String()}
	if t.Kind() != reflect.Pointer {
		return list
	}
	if t.Elem().Kind() == reflect.Interface {
		t = t.Elem()
	} else {
		for field := range t.Elem().Fields() {
			if field.IsExported() {
				list = append(list, field.Name+" "+field.Type.String())
			}
		}
	}
	for method := range t.Methods() {
		list = append(list, method.Name+" "+method.Type.String())
	}
	return list
}

var errorNames = map[error]string{
	theirs.ErrKeyNotFound: "ErrKeyNotFound", ours.ErrKeyNotFound: "ErrKeyNotFound",
	theirs.ErrWrongType: "ErrWrongType", ours.ErrWrongType: "ErrWrongType",
	theirs.ErrNotValidHllValue: "ErrNotValidHllValue", ours.ErrNotValidHllValue: "ErrNotValidHllValue",
	theirs.ErrIntValueError: "ErrIntValueError", ours.ErrIntValueError: "ErrIntValueError",
	theirs.ErrIntValueOverflowError: "ErrIntValueOverflowError", ours.ErrIntValueOverflowError: "ErrIntValueOverflowError",
	theirs.ErrFloatValueError: "ErrFloatValueError", ours.ErrFloatValueError: "ErrFloatValueError",
}

// call runs a method by name, and spells out its results.
func call(receiver any, name string, args ...any) (text string) {
	in := make([]reflect.Value, len(args))
	for i, arg := range args {
		in[i] = reflect.ValueOf(arg)
	}
	for _, result := range reflect.ValueOf(receiver).MethodByName(name).Call(in) {
		if err, ok := result.Interface().(error); ok {
			text += fmt.Sprintf("%s(%v) ", errorNames[err], err)
		} else {
			text += fmt.Sprintf("%#v ", result.Interface())
		}
	}
	return text
}

type errorCount int

func (*errorCount) Helper() {}

func (n *errorCount) Errorf(string, ...any) { *n++ }

// Each helper meets a key of each kind, and must give the same results and leave the same data.
func TestHelpers(t *testing.T) {
	const k = "k"
	type step = []any
	states := [][]step{
		{},
		{{"Set", k, "text"}}, {{"Set", k, "41"}, {"SetTTL", k, time.Minute}}, {{"Set", k, "9223372036854775807"}},
		{{"Set", k, strings.Repeat("long", 20)}},
		{{"Push", k, "a"}}, {{"Push", k, "b", "a", "c"}},
		{{"SAdd", k, "a"}},
		{{"HSet", k, "a", "1", "b", "text"}, {"HExpire", k, "a", time.Minute}},
		{{"ZAdd", k, 2.5, "a"}, {"ZAdd", k, 1.0, "b"}},
		{{"XAdd", k, "5-1", []string{"f", "v"}}},
	}
	helpers := []step{
		{"Get", k}, {"Set", k, "v"}, {"Incr", k, 1}, {"Incrfloat", k, 0.5}, {"IncrByFloat", k, -2.0},
		{"Exists", k}, {"Type", k}, {"Del", k}, {"Unlink", k}, {"FlushDB"}, {"FlushAll"}, {"Copy", 0, k, 0, "copy"},
		{"TTL", k}, {"SetTTL", k, time.Hour}, {"FastForward", time.Minute}, {"FastForward", time.Second}, {"FastForward", -time.Second},
		{"List", k}, {"Lpush", k, "v"}, {"Lpop", k}, {"Push", k, "v", "w"}, {"RPush", k, "v"}, {"Pop", k}, {"RPop", k},
		{"SetAdd", k, "a", "z", "m"}, {"SAdd", k, "a"}, {"SRem", k, "a", "z"}, {"SRem", k}, {"Members", k}, {"SMembers", k},
		{"IsMember", k, "a"}, {"SIsMember", k, "z"}, {"SCard", k}, {"SRandMember", k},
		{"HGet", k, "a"}, {"HGet", k, "z"}, {"HKeys", k}, {"HSet", k, "a", "2", "z", "3"}, {"HSetEX", k, time.Hour, "a", "2"}, {"HDel", k, "a"},
		{"HIncr", k, "a", 2}, {"HIncrBy", k, "b", 2}, {"HIncrfloat", k, "a", 0.5}, {"HIncrByFloat", k, "b", 0.5},
		{"HExpire", k, "a", time.Hour}, {"HExpire", k, "z", time.Hour}, {"HPersist", k, "a"}, {"HPersist", k, "b"}, {"HTTL", k, "b"},
		{"ZAdd", k, 0.1, "a"}, {"ZAdd", k, 1e20, "z"}, {"ZRem", k, "a"}, {"ZRem", k, "z"}, {"ZMembers", k}, {"SortedSet", k},
		{"ZScore", k, "a"}, {"ZScore", k, "z"}, {"ZMScore", k, "a", "z"},
		{"XAdd", k, "", []string{"f", "v"}}, {"XAdd", k, "5-1", []string{"f", "v"}}, {"XAdd", k, "7", []string{"f", "v"}}, {"Stream", k},
		{"PfCount", k}, {"Publish", k, "v"}, {"PubSubChannels", ""}, {"PubSubNumSub", k}, {"PubSubNumPat"},
	}
	outcome := func(m any, steps []step) (results []string) {
		call(m, "SetTime", noon)
		for _, s := range steps {
			results = append(results, call(m, s[0].(string), s[1:]...))
		}
		var failures [3]errorCount
		call(m, "CheckGet", &failures[0], k, "text")
		call(m, "CheckList", &failures[1], k, "b", "a", "c")
		call(m, "CheckSet", &failures[2], k, "z", "a", "m")
		results = append(results, fmt.Sprint(failures), call(m, "Keys"), call(m, "Dump"))
		// miniredis keeps the TTL of what is gone.
		if call(m, "Exists", k) == "true " {
			results = append(results, call(m, "TTL", k))
		}
		if call(m, "HGet", k, "a") != `"" ` {
			results = append(results, call(m, "HTTL", k, "a"))
		}
		return results
	}
	for _, state := range states {
		for _, helper := range helpers {
			steps := append(slices.Clone(state), helper)
			want, got := outcome(theirs.NewMiniRedis(), steps), outcome(ours.NewMiniRedis(), steps)
			if !slices.Equal(want, got) {
				t.Errorf("%v:\nminiredis %q\nfakestash %q", steps, want, got)
			}
		}
	}
}

func TestHyperLogLogHelpers(t *testing.T) {
	their := theirs.NewMiniRedis()
	our := ours.NewMiniRedis()
	for _, s := range [][]any{
		{"Set", "text", "v"}, {"Push", "list", "v"}, {"PfAdd", "a", "x", "y"}, {"PfAdd", "a", "x"}, {"PfAdd", "b", "z"}, {"Type", "a"},
		{"PfCount", "a", "b", "none"}, {"PfCount"}, {"PfMerge", "c", "a", "b"}, {"PfCount", "c"},
		{"PfAdd", "text", "x"}, {"PfAdd", "list", "x"}, {"PfMerge", "c", "text"}, {"PfMerge", "list", "a"},
	} {
		assert.Equal(t, call(their, s[0].(string), s[1:]...), call(our, s[0].(string), s[1:]...), s)
	}
}

func TestSubscriber(t *testing.T) {
	their := theirs.NewMiniRedis()
	our := ours.NewMiniRedis()
	a := their.NewSubscriber()
	b := our.NewSubscriber()
	defer b.Close()
	for _, s := range [][]any{
		{"Channels"}, {"Subscribe", "b"}, {"Subscribe", "a"}, {"Subscribe", "gone"}, {"Psubscribe", "p*"}, {"Psubscribe", "gone*"},
		{"Unsubscribe", "gone"}, {"Punsubscribe", "gone*"}, {"Channels"}, {"Patterns"}, {"Count"}, {"Publish", "other", "v"},
	} {
		assert.Equal(t, call(a, s[0].(string), s[1:]...), call(b, s[0].(string), s[1:]...), s)
	}
	for _, s := range [][]any{{"PubSubChannels", ""}, {"PubSubChannels", "a*"}, {"PubSubNumSub", "a", "z"}, {"PubSubNumPat"}} {
		assert.Equal(t, call(their, s[0].(string), s[1:]...), call(our, s[0].(string), s[1:]...), s)
	}
	for _, publishers := range [][2]func(string, string) int{{their.Publish, our.Publish}, {a.Publish, b.Publish}} {
		for _, publish := range publishers {
			go func() { assert.Equal(t, 2, publish("a", "one")+publish("p1", "two")) }()
		}
		assert.EqualValues(t, <-a.Messages(), <-b.Messages())
		assert.EqualValues(t, <-a.Pmessages(), <-b.Pmessages())
	}
}
