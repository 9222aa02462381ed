package concurrency

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/conformance/internal/wire"
	"github.com/fakestash/fakestash/server"
)

// runAll runs the commands in ARGV[1]. It dawdles between them, so that a missing lock shows.
const runAll = `
local replies = {}
for i, command in ipairs(cjson.decode(ARGV[1])) do
	replies[i] = redis.pcall(unpack(command))
	for _ = 1, 300 do end
end
return replies`

func TestHistoriesAreLinearizable(t *testing.T) {
	const twoKeys = 400 // bytes of memory
	for name, c := range map[string]struct {
		memory  int64
		evict   bool
		locking server.Locking
	}{
		"in memory":             {},
		"with evictions":        {evict: true},
		"under memory pressure": {memory: twoKeys, evict: true},
		"under one lock":        {memory: twoKeys, evict: true, locking: server.LockingGlobal},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, c.memory, server.WithLocking(c.locking))
			if c.evict {
				defer repeat(evictor(t, s, allKeys...))()
			}
			for seed := range uint64(scaled(8)) {
				_, err := s.Do("FLUSHALL")
				require.NoError(t, err)
				history := record(t, seed, func() *wire.Client { return connect(t, s) })
				require.True(t, porcupine.CheckOperations(model, history), "seed %d:\n%v", seed, listing(history))
			}
		})
	}
}

// record runs random requests from all clients at once.
func record(t *testing.T, seed uint64, connect func() *wire.Client) []porcupine.Operation {
	var (
		clock     atomic.Int64
		histories [clients][]porcupine.Operation
		running   sync.WaitGroup
	)
	for id := range clients {
		a := actor{t, connect(), rand.New(rand.NewPCG(seed, uint64(id)))}
		running.Go(func() {
			for range 80 {
				op := porcupine.Operation{ClientId: id, Call: clock.Add(1)}
				r, reply := a.act()
				r.client = id
				op.Input = r
				op.Output = reply
				op.Return = clock.Add(1)
				histories[id] = append(histories[id], op)
			}
		})
	}
	running.Wait()
	return slices.Concat(histories[:]...)
}

type listing []porcupine.Operation

func (l listing) String() string {
	var text strings.Builder
	for _, op := range slices.SortedFunc(slices.Values(l), func(a, b porcupine.Operation) int { return int(a.Call - b.Call) }) {
		fmt.Fprintf(&text, "%d..%d %v => %v\n", op.Call, op.Return, op.Input, op.Output)
	}
	return text.String()
}

// actor is a client that makes random requests.
type actor struct {
	t    *testing.T
	conn *wire.Client
	rng  *rand.Rand
}

func (a actor) act() (request, string) {
	single := func(command ...string) (request, string) {
		return request{commands: [][]string{command}}, "[" + do(a.t, a.conn, command...) + "]"
	}
	several := [][]string{a.command(), a.command(), a.command()}
	switch n := a.rng.IntN(40); {
	case n < 1:
		return single("FLUSHALL")
	case n < 5:
		return single("WATCH", allKeys[a.rng.IntN(len(allKeys))])
	case n < 12:
		do(a.t, a.conn, "MULTI")
		for _, command := range several {
			assert.Equal(a.t, "QUEUED", do(a.t, a.conn, command...))
		}
		return request{commands: several, exec: true}, do(a.t, a.conn, "EXEC")
	case n < 15:
		return a.eval("", several, nil) // with no key declared, so it reloads under its lock
	case n < 21:
		return a.eval("#!lua flags=allow-key-locking", several, keysOf(several))
	case n < 24:
		reads := [][]string{{"GET", a.strings()[0]}, {"GET", a.strings()[0]}, {"GET", a.strings()[0]}}
		return a.eval("#!lua flags=allow-key-locking,no-writes", reads, keysOf(reads))
	}
	return single(a.command()...)
}

func (a actor) eval(flags string, commands [][]string, keys []string) (request, string) {
	encoded, err := json.Marshal(commands)
	assert.NoError(a.t, err)
	args := slices.Concat([]string{"EVAL", flags + runAll, strconv.Itoa(len(keys))}, keys, []string{string(encoded)})
	return request{commands: commands}, do(a.t, a.conn, args...)
}

func keysOf(commands [][]string) []string {
	return slices.DeleteFunc(slices.Concat(commands...), func(arg string) bool { return !slices.Contains(allKeys, arg) })
}

// strings returns two different keys of strings.
func (a actor) strings() [2]string {
	order := a.rng.Perm(len(stringKeys))
	return [2]string{stringKeys[order[0]], stringKeys[order[1]]}
}

func (a actor) command() []string {
	key := a.strings()
	list := a.rng.IntN(2)
	value := strconv.Itoa(a.rng.IntN(1e6))
	choices := [][]string{
		{"GET", key[0]},
		{"MGET", key[0], key[1]},
		{"MGET", key[0], key[1]},
		{"SET", key[0], value},
		{"MSET", key[0], value, key[1], value},
		{"APPEND", key[0], value},
		{"RENAME", key[0], key[1]},
		{"DEL", key[0], key[1]},
		{"RPUSH", listKeys[list], value},
		{"LPOP", listKeys[list]},
		{"LMOVE", listKeys[list], listKeys[1-list], "LEFT", "RIGHT"},
	}
	return choices[a.rng.IntN(len(choices))]
}
