package compare

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/fakestash/fakestash/conformance/internal/fake"
	"github.com/fakestash/fakestash/conformance/internal/match"
	"github.com/fakestash/fakestash/server"
)

// TestReopening runs a sequence on two servers, and reopens the data directory of
// one. Odd seeds replay the whole journal; even ones have a checkpoint halfway.
func TestReopening(t *testing.T) {
	eachSequence(t, false, func(s source, seed uint64, steps []step) (int, error) {
		dir := t.TempDir()
		defer os.RemoveAll(dir) // now, as shrinking a failure makes hundreds
		kept, err := fake.StartRepeatable(seed)
		if err != nil {
			return 0, err
		}
		defer kept.Close()
		start := kept.Now()
		open := func(seed uint64) (fake.Server, error) {
			s, err := server.Start(server.WithDataDir(dir), server.WithManualClock(start), server.WithSeed(seed),
				server.WithLatency(server.LatencyOff))
			return fake.Server{Server: s}, err
		}
		saved, err := open(seed)
		if err != nil {
			return 0, err
		}
		defer saved.Close()

		p, calls := pair{identical: true}, 0
		p.before = func(_ []string, pause time.Duration) error {
			kept.FastForward(pause)
			saved.FastForward(pause)
			if calls++; seed%2 == 0 && calls == len(steps)/2 {
				return errors.Join(outweigh(kept), outweigh(saved))
			}
			return nil
		}
		if n, err := p.play(s.protocol, steps, [2]string{"in memory", "journaled"}, kept.Connect, saved.Connect); err != nil {
			return n, err
		}
		if err := saved.Close(); err != nil {
			return len(steps), err
		}
		reopened, err := open(seed + 1)
		if err != nil {
			return len(steps), err
		}
		defer reopened.Close()
		return len(steps), sameData(kept, reopened)
	})
}

// outweigh makes a checkpoint due, which then runs beside the commands that follow.
func outweigh(s fake.Server) error {
	for range 16 {
		if _, err := s.Do("SET", "ballast", strings.Repeat("x", 1<<20)); err != nil {
			return err
		}
	}
	_, err := s.Do("DEL", "ballast")
	return err
}

// sameData compares the keys, every byte that DUMP gives of them, and the functions.
func sameData(servers ...fake.Server) error {
	p := pair{identical: true}
	for i, name := range []string{"in memory", "reopened"} {
		c, err := servers[i].Connect(2)
		if err != nil {
			return err
		}
		defer c.Close()
		p.sides[i] = side{name, c, c}
	}
	keys, err := p.sides[0].inspector.Call("KEYS", "*")
	for _, key := range keys.Texts() {
		err = errors.Join(err, p.same(match.Rule{}, "DUMP", key), p.same(match.Rule{}, "PEXPIRETIME", key))
	}
	return errors.Join(err, p.same(match.Rule{}, "DBSIZE"), p.same(match.Rule{}, "TIME"),
		p.same(match.Rule{}, "FUNCTION", "LIST", "WITHCODE"))
}
