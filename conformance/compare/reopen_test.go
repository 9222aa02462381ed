package compare

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fakestash/fakestash/conformance/internal/fake"
	"github.com/fakestash/fakestash/conformance/internal/wire"
	"github.com/fakestash/fakestash/limits"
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
		saved, err := openDir(dir, seed)
		if err != nil {
			return 0, err
		}
		defer saved.Close()

		p, calls := pair{identical: true}, 0
		p.before = func(_ []string, pause time.Duration) error {
			kept.FastForward(pause)
			saved.FastForward(pause)
			calls++
			if seed%2 == 0 && calls == len(steps)/2 {
				return errors.Join(outweigh(kept), outweigh(saved))
			}
			return nil
		}
		if n, err := p.play(s.protocol, steps, [2]string{"in memory", "journaled"}, kept.Connect, saved.Connect); err != nil {
			return n, err
		}
		return len(steps), reopensAs(kept, saved, dir)
	})
}

// TestReopeningAfterWaitsAndRefusals lets commands block until later steps serve or
// fail them, under limits that refuse many. The directory must hold what the server did.
// A failure's transcript shows a command that blocked inside MULTI.
func TestReopeningAfterWaitsAndRefusals(t *testing.T) {
	var answered, awaited strings.Builder
	eachSequence(t, false, func(s source, seed uint64, steps []step) (int, error) {
		dir := t.TempDir()
		defer os.RemoveAll(dir)
		saved, err := openDir(dir, seed)
		if err != nil {
			return 0, err
		}
		defer saved.Close()
		plan := limits.PayAsYouGo()
		plan.PendingEntries = 4
		plan.RecordSize = 100
		plan.RequestSize = 200
		if seed%2 == 0 { // not always, as a full database refuses nearly everything
			plan.DataSize = 400
		}
		saved.SetPlan(plan)
		atOnce, afterWaiting, err := playWaiting(saved, s.protocol, steps)
		if err != nil {
			return len(steps), err
		}
		fmt.Fprintln(&answered, atOnce)
		fmt.Fprintln(&awaited, afterWaiting)
		return len(steps), reopensAs(saved, saved, dir)
	})
	if *family != "" || t.Failed() {
		return
	}
	for _, refusal := range []string{"max request size", "max single record size", "capacity quota", "is cancelled"} {
		assert.True(t, strings.Contains(answered.String(), refusal), "no command got %q", refusal)
	}
	for _, outcome := range []string{`"5-0"`, "nil", "NOGROUP", "WRONGTYPE", "is cancelled"} {
		assert.True(t, strings.Contains(awaited.String(), outcome), "no blocked command got %q", outcome)
	}
}

// playWaiting returns the replies of the steps that cannot block, and of the commands that did.
func playWaiting(s fake.Server, protocol int, steps []step) (atOnce, afterWaiting []wire.Value, err error) {
	c, err := s.Connect(protocol)
	if err != nil {
		return nil, nil, err
	}
	defer c.Close()
	ws := waiters{server: s, protocol: protocol}
	for _, next := range steps {
		for _, args := range next.sent {
			s.FastForward(next.pause)
			if next.mayBlock() {
				err = ws.start(args)
			} else {
				var reply wire.Value
				reply, err = c.Do(args...)
				atOnce = append(atOnce, reply)
			}
			if err != nil {
				return nil, nil, fmt.Errorf("%s: %w", wire.Format(args), err)
			}
		}
	}
	afterWaiting, err = ws.dismiss()
	return atOnce, afterWaiting, err
}

func openDir(dir string, seed uint64) (fake.Server, error) {
	return fake.StartRepeatable(seed, server.WithDataDir(dir))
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

// reopensAs closes saved, and checks that its directory holds the data of model, which may be saved itself.
func reopensAs(model, saved fake.Server, dir string) error {
	want, err := dataOf(model)
	if err != nil {
		return err
	}
	if err := saved.Close(); err != nil {
		return err
	}
	reopened, err := openDir(dir, 0) // a seed that no sequence has
	if err != nil {
		return err
	}
	defer reopened.Close()
	got, err := dataOf(reopened)
	for command, reply := range want {
		if got[command] != reply {
			err = errors.Join(err, fmt.Errorf("%s\n in memory: %.1500s\n  reopened: %.1500s", command, reply, got[command]))
		}
	}
	return err
}

// dataOf returns the keys, every byte that DUMP gives of them, the time and the functions, as replies by command.
func dataOf(s fake.Server) (map[string]string, error) {
	commands := [][]any{{"DBSIZE"}, {"TIME"}, {"FUNCTION", "LIST", "WITHCODE"}}
	for _, key := range s.Keys() {
		commands = append(commands, []any{"DUMP", key}, []any{"PEXPIRETIME", key})
	}
	replies := map[string]string{}
	for _, args := range commands {
		reply, err := s.Do(args...)
		if err != nil {
			return nil, err
		}
		replies[fmt.Sprintf("%q", args)] = fmt.Sprintf("%#v", reply)
	}
	return replies, nil
}
