package compare

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/conformance/internal/fake"
	"github.com/fakestash/fakestash/conformance/internal/stock"
	"github.com/fakestash/fakestash/conformance/internal/wire"
	"github.com/fakestash/fakestash/limits"
)

var (
	family     = flag.String("family", "", "run only this family, or `mixed` for all of them together")
	firstSeed  = flag.Uint64("seed", 1, "the first seed")
	seeds      = flag.Uint64("seeds", 2, "how many seeds to run")
	length     = flag.Int("length", 400, "steps drawn for each seed")
	stateEvery = flag.Int("state", 100, "steps between comparisons of all data; 0 for none")
	alone      = flag.Bool("alone", false, "leave out the commands of shared.txt")
)

const maxFailures = 3 // for each family

// trial runs steps on a new pair of servers.
type trial func(s source, seed uint64, steps []step) (int, error)

type connector func(protocol int) (*wire.Client, error)

func TestRedis(t *testing.T) {
	redis := emptyRedis(t)
	eachSequence(t, true, func(s source, _ uint64, steps []step) (int, error) {
		ours, err := fake.Start(limits.PayAsYouGo())
		if err != nil {
			return 0, err
		}
		defer ours.Close()
		p := pair{allow: s.allow, before: tick}
		return p.play(s.protocol, steps, [2]string{"redis", "fakestash"}, redis, ours.Connect)
	})
}

func TestEviction(t *testing.T) {
	eachSequence(t, false, func(s source, seed uint64, steps []step) (int, error) {
		hot, err := fake.StartRepeatable(seed)
		if err != nil {
			return 0, err
		}
		defer hot.Close()
		cold, err := fake.StartRepeatable(seed)
		if err != nil {
			return 0, err
		}
		defer cold.Close()
		p := pair{identical: true}
		p.before = func(_ []string, pause time.Duration) error {
			keys, err := p.sides[1].inspector.Call("KEYS", "*")
			for _, key := range keys.Texts() {
				err = errors.Join(err, cold.Evict(key))
			}
			hot.FastForward(pause)
			cold.FastForward(pause)
			return err
		}
		return p.play(s.protocol, steps, [2]string{"in memory", "evicted"}, hot.Connect, cold.Connect)
	})
}

func TestEveryDataCommandHasALine(t *testing.T) {
	if *family != "" {
		t.Skip("needs every family")
	}
	drawn := map[string]bool{}
	r := rand.New(rand.NewPCG(1, 1))
	for _, l := range families(t)["mixed"].lines {
		for _, command := range slices.Repeat(l.commands, 200) {
			if args := command(r); len(args) > 0 {
				drawn[strings.ToLower(strings.Join(args[:nameLength(args)], "|"))] = true
			}
		}
	}
	s, err := fake.Start(limits.PayAsYouGo())
	require.NoError(t, err)
	defer s.Close()
	c, err := s.Connect(2)
	require.NoError(t, err)
	defer c.Close()
	for _, category := range []string{"read", "write"} {
		names, err := c.Call("ACL", "CAT", category)
		require.NoError(t, err)
		require.NotEmpty(t, names.Items)
		assert.Empty(t, slices.DeleteFunc(names.Texts(), func(name string) bool {
			// Libraries are not keys, and Search is compared with a plain scan.
			return drawn[name] || strings.HasPrefix(name, "function|") || strings.HasPrefix(name, "search.")
		}), "commands that no grammar draws")
	}
}

// emptyRedis returns a connector that flushes one Redis on each use.
func emptyRedis(t *testing.T) connector {
	addr := stock.Start(t)
	return func(protocol int) (*wire.Client, error) {
		c, err := wire.Dial(addr, protocol)
		if err == nil {
			_, err = c.Call("FLUSHALL")
		}
		return c, err
	}
}

func tick(args []string, _ time.Duration) error {
	if len(args) > 0 && needsTick(args) {
		time.Sleep(2 * time.Millisecond)
	}
	return nil
}

func (p *pair) play(protocol int, steps []step, names [2]string, servers ...connector) (int, error) {
	for i, connect := range servers {
		client, err := connect(protocol)
		if err != nil {
			return 0, err
		}
		defer client.Close()
		inspector, err := connect(2)
		if err != nil {
			return 0, err
		}
		defer inspector.Close()
		p.sides[i] = side{names[i], client, inspector}
	}
	p.stateEvery = *stateEvery
	return p.run(steps)
}

// families returns the wanted families by name. A file belongs to the family
// that its name gives, up to the first dot or underscore.
func families(t *testing.T) map[string]source {
	shared, err := read(filepath.Join("testdata", "shared.txt"), nil)
	require.NoError(t, err)
	if *alone {
		shared.lines = nil
	}
	paths, err := filepath.Glob(filepath.Join("testdata", "*.txt"))
	require.NoError(t, err)
	all := map[string]source{}
	for _, path := range paths {
		name := filepath.Base(path)
		name = name[:strings.IndexAny(name, "._")]
		if name == "shared" || *family != "" && *family != "mixed" && *family != name {
			continue
		}
		file, err := read(path, shared.pools)
		if !assert.NoError(t, err) {
			continue
		}
		for _, name := range []string{name, "mixed"} {
			s, started := all[name]
			if !started {
				s.junk = shared.pools["$junk"]
				s.add(shared.grammar)
			}
			s.add(file.grammar)
			all[name] = s
		}
	}
	if *family != "" {
		maps.DeleteFunc(all, func(name string, _ source) bool { return name != *family })
	}
	require.NotEmpty(t, all, "testdata has no family %q", *family)
	return all
}

func eachSequence(t *testing.T, forRedis bool, try trial) {
	all := families(t)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		t.Run(name, func(t *testing.T) {
			s, failures := all[name], 0
			s.forRedis = forRedis
			for seed := *firstSeed; seed < *firstSeed+*seeds && failures < maxFailures; seed++ {
				if err := s.trySeed(seed, try); err != nil {
					t.Errorf("-family %s -seed %d -seeds 1 -length %d, %v", name, seed, *length, err)
					failures++
				}
			}
		})
	}
}

func (s source) trySeed(seed uint64, try trial) error {
	for _, s.protocol = range []int{2, 3} {
		if len(s.usable()) == 0 {
			continue
		}
		steps := s.draw(seed, *length)
		n, err := try(s, seed, steps)
		if err == nil {
			continue
		}
		steps, err = shrink(steps[:n], err, func(fewer []step) (int, error) { return try(s, seed, fewer) })
		return fmt.Errorf("RESP%d:\n%s%w", s.protocol, s.transcript(steps), err)
	}
	return nil
}

// transcript writes steps as the lines of a case.
func (s source) transcript(steps []step) string {
	var text strings.Builder
	for _, next := range steps {
		sent := next.sent
		if next.mayBlock() {
			sent = slices.Concat([][]string{{"MULTI"}}, sent, [][]string{{"EXEC"}})
		}
		for _, args := range sent {
			if !s.forRedis && next.pause > time.Millisecond {
				fmt.Fprintln(&text, "wait", next.pause)
			}
			fmt.Fprintln(&text, ">", wire.Format(args))
		}
	}
	return text.String()
}
