package keyspace

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/conformance/internal/fake"
	"github.com/fakestash/fakestash/conformance/internal/plain"
	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

// Each index must find what a plain scan of the keys finds, whatever has happened to them.
func TestSearchAgreesWithAPlainScan(t *testing.T) {
	for seed := range uint64(3) {
		w := &searchWorld{t: t, Rand: rand.New(rand.NewPCG(seed, 16)), dir: t.TempDir()}
		w.open()
		found := 0
		for step := range 1500 {
			w.change()
			if step%500 == 499 {
				require.NoError(t, w.s.Close())
				w.open()
			}
			if step%60 == 0 || step%500 == 499 {
				found += w.compare(fmt.Sprintf("seed %d, step %d", seed, step))
			}
		}
		require.NoError(t, w.s.Close())
		require.Greater(t, found, 500, "the filters find too little to prove anything")
	}
}

// The same holds once clients that wrote, queried, dropped and flushed at the same time have stopped.
func TestSearchAgreesAfterConcurrentUse(t *testing.T) {
	w := &searchWorld{t: t, Rand: rand.New(rand.NewPCG(0, 16)), dir: t.TempDir()}
	w.open()
	found := 0
	for round := range uint64(8) {
		var clients sync.WaitGroup
		for seed := range uint64(4) {
			client := &searchWorld{t: t, Rand: rand.New(rand.NewPCG(round, seed)), s: w.s}
			clients.Go(func() {
				for range 60 {
					client.change()
					client.use(pick(client, searchSources...))
				}
			})
		}
		clients.Wait()
		found += w.compare(fmt.Sprint("round ", round))

		w.do("SEARCH.WAITINDEXING", "skipping")
		before := w.do("SEARCH.COUNT", "skipping", "{}")
		require.NoError(t, w.s.Close())
		w.open()
		require.Equal(t, before, w.do("SEARCH.COUNT", "skipping", "{}"), "round %d", round)
	}
	require.NoError(t, w.s.Close())
	require.Greater(t, found, 100, "the filters find too little to prove anything")
}

// use runs a command on an index, which may be missing.
func (w *searchWorld) use(source string) {
	switch w.IntN(40) {
	case 0:
		w.do("SEARCH.DROP", source)
	case 1:
		w.do("PEXPIRE", source, 1)
		w.s.FastForward(time.Millisecond)
	case 2:
		w.do("SEARCH.REINDEX", source)
	case 3:
		w.do("SEARCH.ALIASADD", "alias", source)
	case 4:
		w.do("SEARCH.DROP", "skipping")
		w.do("SEARCH.CREATE", "skipping", "ON", "HASH", "PREFIX", 1, "d:", "SKIPINITIALSCAN", "SCHEMA", "t", "TEXT")
	case 5, 6, 7, 8, 9, 10, 11:
		w.create(source)
	case 12, 13, 14, 15:
		w.do(pick(w, "SEARCH.WAITINDEXING", "SEARCH.DESCRIBE"), source)
	case 16, 17, 18, 19:
		w.do("SEARCH.AGGREGATE", source, toJSON(w.filter(1)), `{"kinds": {"$terms": {"field": "k"}}}`)
	default:
		w.do("SEARCH.QUERY", pick(w, source, "alias"), toJSON(w.filter(1)), "HIGHLIGHT", "FIELDS", 1, "t")
	}
}

func (w *searchWorld) create(source string) {
	on := []any{"SEARCH.CREATE", source, "EXISTSOK", "ON", source, "PREFIX", 1, "d:"}
	if source == "stream" {
		on = append(on[:5], "log")
	}
	w.do(append(on, "SCHEMA", "t", "TEXT", "NOSTEM", "k", "KEYWORD", "n", "F64", "b", "BOOL")...)
}

var (
	searchSources = []string{"hash", "json", "string", "stream"} // each is also the name of its index
	searchWords   = []string{"cat", "cart", "act", "tac", "dog", "dogs", "god", "café", "a"}
)

type searchWorld struct {
	t *testing.T
	*rand.Rand
	dir string
	s   fake.Server
}

func (w *searchWorld) open() {
	var err error
	w.s, err = fake.StartRepeatable(1, server.WithDataDir(w.dir), server.WithEviction())
	require.NoError(w.t, err)
}

// do runs a command, which may well meet a key of another type.
func (w *searchWorld) do(args ...any) any {
	reply, err := w.s.Do(args...)
	if err != nil {
		require.NotContains(w.t, err.Error(), "internal error", args)
	}
	return reply
}

func pick[T any](w *searchWorld, items ...T) T { return items[w.IntN(len(items))] }

func (w *searchWorld) text(most int) string {
	words := make([]string, 1+w.IntN(most))
	for i := range words {
		words[i] = pick(w, searchWords...)
	}
	return strings.Join(words, pick(w, " ", ", "))
}

func toJSON(v any) string {
	text, _ := json.Marshal(v) // of maps, slices and scalars
	return string(text)
}

func (w *searchWorld) field() (name string, value any) {
	name = pick(w, "t", "t", "k", "n", "b", "unindexed")
	one := func() any {
		return map[string]any{"t": strings.ToUpper(w.text(6)), "k": pick(w, searchWords...), "n": w.IntN(7) - 3, "b": w.IntN(2) == 0}[name]
	}
	switch w.IntN(8) {
	case 0:
		return name, []any{one(), nil, one()}
	case 1:
		return name, pick[any](w, "cat", 1.5, nil)
	}
	return name, one()
}

func (w *searchWorld) document() (object plain.Object, flat []any) {
	object = plain.Object{}
	for range 5 {
		name, value := w.field()
		if _, has := object[name]; has {
			continue
		}
		text, isText := value.(string)
		if !isText {
			text = toJSON(value)
		}
		object[name] = value
		flat = append(flat, name, text)
	}
	return object, flat
}

func (w *searchWorld) key() string { return pick(w, "d:", "d:", "d:", "x:") + strconv.Itoa(w.IntN(30)) }

func (w *searchWorld) change() {
	key := w.key()
	object, flat := w.document()
	name, value := w.field()
	switch w.IntN(26) {
	case 0, 1, 2:
		w.do("DEL", key)
		w.do(append([]any{"HSET", key}, flat...)...)
	case 3, 4, 5:
		w.do("DEL", key)
		w.do("JSON.SET", key, "$", toJSON(object))
	case 6, 7:
		w.do("SET", key, toJSON(object))
	case 8, 9, 10, 11:
		w.do(append([]any{"XADD", "log", "MAXLEN", 25, "*"}, flat...)...)
	case 12:
		if entries, _ := w.do("XRANGE", "log", "-", "+").([]any); len(entries) > 0 {
			w.do("XDEL", "log", pick(w, entries...).([]any)[0], pick(w, entries...).([]any)[0])
		}
	case 13:
		w.do("HSET", key, flat[0], flat[1])
		w.do("JSON.SET", key, "$."+name, toJSON(value))
		w.do("SETRANGE", key, 2, "k")
	case 14:
		w.do(pick(w, "HDEL", "JSON.DEL"), key, name)
	case 15:
		w.do("RENAME", key, w.key())
	case 16:
		w.do("COPY", key, w.key(), "REPLACE")
	case 17:
		w.do("PEXPIRE", key, 1+w.IntN(3000))
	case 18, 19:
		w.do("HPEXPIRE", key, 1+w.IntN(3000), "FIELDS", 1, name)
		_ = w.s.Evict(key) // it may be missing
	case 20:
		w.s.FastForward(time.Duration(w.IntN(1500)) * time.Millisecond)
	case 21:
		w.do("EVAL", "redis.call('SET', KEYS[1], ARGV[1]) redis.call('DEL', ARGV[2])", 1, key, toJSON(object), w.key())
	case 22:
		_ = w.s.Evict(pick(w, key, key, "log", "hash")) // it may be missing
	case 23:
		if payload := w.do("DUMP", pick(w, key, "log")); payload != nil {
			w.do("RESTORE", w.key(), 0, payload, "REPLACE")
		}
	default:
		w.rareChange(toJSON(object))
	}
}

func (w *searchWorld) rareChange(document string) {
	switch w.IntN(40) {
	case 0:
		w.do("FLUSHALL")
	case 1, 2:
		w.do("DEL", pick(w, "log", pick(w, searchSources...)))
	case 3, 4, 5, 6, 7, 8:
		full := limits.PayAsYouGo()
		full.DataSize = 2500 // so that a client's write evicts other keys
		w.s.SetPlan(full)
		c, err := w.s.Connect(2)
		require.NoError(w.t, err)
		for _, command := range [][]string{{"MULTI"}, {"SET", w.key(), document}, {"DEL", w.key()}, {"EXEC"}} {
			_, err := c.Call(command...)
			require.NoError(w.t, err)
		}
		require.NoError(w.t, c.Close())
		w.s.SetPlan(limits.PayAsYouGo())
	}
}

func (w *searchWorld) filter(depth int) plain.Object {
	filter := plain.Object{}
	for range 1 + w.IntN(2) {
		if depth > 0 && w.IntN(2) == 0 {
			filter[pick(w, "$must", "$should", "$should", "$mustNot")] = []plain.Object{w.filter(depth - 1), w.filter(depth - 1)}
			continue
		}
		word := pick(w, searchWords...)
		number := float64(w.IntN(7) - 3)
		order := pick(w, "$eq", "$gt", "$gte", "$lt", "$lte")
		switch name := pick(w, "t", "t", "t", "k", "n", "b"); name {
		case "k":
			filter[name] = pick(w, plain.Object{order: word}, plain.Object{"$in": []any{word, "dog"}})
		case "n":
			filter[name] = pick(w, plain.Object{order: number}, plain.Object{"$gt": number, "$lte": number + 2}, plain.Object{"$in": []any{number, 1.5}})
		case "b":
			filter[name] = plain.Object{"$eq": w.IntN(2) == 0}
		default:
			filter[name] = pick(w,
				plain.Object{"$eq": w.text(2)},
				plain.Object{"$in": []any{w.text(2), word}},
				plain.Object{"$regex": pick(w, "C.*", "dogs?", "a|..t")},
				plain.Object{"$phrase": plain.Object{"value": w.text(3), "slop": w.IntN(4)}},
				plain.Object{"$phrase": plain.Object{"value": word + pick(w, " ca", " do", ""), "prefix": true}},
				plain.Object{"$fuzzy": plain.Object{
					"value": word, "distance": w.IntN(3), "prefix": w.IntN(2) == 0, "transpositionCostOne": w.IntN(2) == 0,
				}})
		}
	}
	return filter
}

// compare returns how many documents its filters found.
func (w *searchWorld) compare(where string) (found int) {
	for _, source := range searchSources {
		w.create(source)
		w.do("SEARCH.WAITINDEXING", source)
		// The queries come first, since reading the keys would bring them back from disk.
		filters, results := []plain.Object{{}}, [][]string{}
		for range 8 {
			filters = append(filters, w.filter(2))
		}
		for _, filter := range filters {
			reply, err := w.s.Do("SEARCH.QUERY", source, toJSON(filter), "LIMIT", 1000, "NOCONTENT")
			require.NoError(w.t, err, where)
			keys := []string{}
			for _, hit := range reply.([]any) {
				keys = append(keys, hit.([]any)[0].(string))
			}
			results = append(results, keys)
			found += len(keys)
		}
		documents := w.documents(source)
		for i, filter := range filters {
			want := []string{}
			for key, d := range documents {
				if len(d) > 0 && d.Matches(filter) {
					want = append(want, key)
				}
			}
			require.ElementsMatch(w.t, want, results[i], "%s: %s %s in %v", where, source, toJSON(filter), documents)
		}
	}
	return found
}

func (w *searchWorld) documents(source string) map[string]plain.Document {
	documents := map[string]plain.Document{}
	if source == "stream" {
		entries, _ := w.do("XRANGE", "log", "-", "+").([]any)
		for _, entry := range entries {
			documents[entry.([]any)[0].(string)] = flatDocument(entry.([]any)[1].([]any))
		}
		return documents
	}
	for _, key := range w.s.Keys() {
		if !strings.HasPrefix(key, "d:") || w.do("TYPE", key) != source {
			continue
		}
		if source == "hash" {
			documents[key] = flatDocument(w.do("HGETALL", key).([]any))
			continue
		}
		var object plain.Object
		text := w.do(map[string]string{"json": "JSON.GET", "string": "GET"}[source], key).(string)
		if json.Unmarshal([]byte(text), &object) == nil {
			documents[key] = typedDocument(object)
		}
	}
	return documents
}

// flatDocument reads the text of a hash or an entry as the JSON that it stands for.
func flatDocument(pairs []any) plain.Document {
	object := plain.Object{}
	for pair := range slices.Chunk(pairs, 2) {
		name := pair[0].(string)
		text := pair[1].(string)
		var value any = text
		if name == "n" || name == "b" || strings.HasPrefix(text, "[") {
			_ = json.Unmarshal([]byte(text), &value) // what is no JSON stays text
		}
		object[name] = value
	}
	return typedDocument(object)
}

// typedDocument keeps the values that have their field's type.
func typedDocument(object plain.Object) plain.Document {
	d := plain.Document{}
	for name, value := range object {
		elements, isArray := value.([]any)
		if !isArray || name == "b" {
			elements = []any{value}
		}
		for _, v := range elements {
			switch name + fmt.Sprintf(" %T", v) {
			case "t string":
				d[name] = append(d[name], plain.Text(v.(string)))
			case "k string", "n float64", "b bool":
				d[name] = append(d[name], v)
			}
		}
	}
	return d
}
