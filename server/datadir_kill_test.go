package server

import (
	"bufio"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server/internal/session"
)

var killRounds = flag.Int("kills", 12, "how often TestDataDirSurvivesKill kills its server")

const (
	victimDirVariable = "FAKESTASH_TEST_VICTIM_DIR"
	victimWriters     = 4
	victimSlots       = 40
	victimPadding     = 32
)

// victimStep returns a writer's nth step, which does not repeat harmlessly, and
// carries values from key to key, so that keys of different ages would show.
func victimStep(writer, n int) [][]string {
	key := func(name string) string { return fmt.Sprintf("{%d}%s", writer, name) }
	slot := func(i int) string { return key("slot" + strconv.Itoa(i%victimSlots)) }
	steps := [][]string{
		{"INCR", key("count")},
		{"APPEND", key("rover"), strings.Repeat(strconv.Itoa(n%10), victimPadding)},
		{"COPY", key("rover"), slot(n), "REPLACE"},
		{"RENAME", key("rover"), key("moving")},
		{"RENAME", key("moving"), key("rover")},
		{"INCR", key("twin")},
	}
	if n%500 == 0 {
		steps = append(steps, []string{"DEL", key("rover")})
	}
	return steps
}

// victimRover returns the value that step n copies to its slot.
func victimRover(n int) string {
	var value strings.Builder
	for i := (n-1)/500*500 + 1; i <= n; i++ {
		value.WriteString(strings.Repeat(strconv.Itoa(i%10), victimPadding))
	}
	return value.String()
}

// victimCommands wraps a step in a transaction or a script. The last kind fails after its writes.
func victimCommands(writer, n int) [][]string {
	step := victimStep(writer, n)
	if writer == 0 {
		return append(append([][]string{{"MULTI"}}, step...), []string{"EXEC"})
	}
	source := "#!lua flags=allow-key-locking\n"
	if writer == 1 {
		source = ""
	}
	source += "for _, c in ipairs(cjson.decode(ARGV[1])) do redis.call(unpack(c)) end"
	if writer == 2 {
		source += " error('late')"
	}
	calls := strings.NewReplacer(`" "`, `","`, `] [`, `],[`).Replace(fmt.Sprintf("%q", step))
	return [][]string{{"EVAL", source, "1", fmt.Sprintf("{%d}", writer), calls}}
}

// TestDataDirVictim is the process that TestDataDirSurvivesKill kills. It prints each acknowledged step.
func TestDataDirVictim(t *testing.T) {
	dir := os.Getenv(victimDirVariable)
	if dir == "" {
		t.Skip("runs as a subprocess")
	}
	plan := limits.PayAsYouGo()
	plan.Memory = 100_000
	fmt.Println("opening")
	s := openDir(t, dir, WithPlan(plan))
	for writer := range victimWriters {
		client, err := core(s.Server).service.Open(session.Origin{Kind: session.RESP, User: core(s.Server).service.Users.Default()})
		require.NoError(t, err)
		defer client.Close()
		done, _ := strconv.Atoi(s.line(fmt.Sprintf("GET {%d}count", writer)))
		go func() {
			for n := done + 1; ; n++ {
				for _, command := range victimCommands(writer, n) {
					var args [][]byte
					for _, word := range command {
						args = append(args, []byte(word))
					}
					client.Out.Reset()
					if err := client.Run(args); err != nil && !strings.Contains(err.Error(), "late") {
						panic(err)
					}
				}
				fmt.Println(writer, n) // which ends the process if its parent has gone
			}
		}()
	}
	for {
		s.checkpoint()
		s.line("INCR checkpoints")
	}
}

// runVictim kills a victim soon after it prints so many lines, and notes the steps that it acknowledged.
func runVictim(t *testing.T, dir string, lines int, delay time.Duration, acked *[victimWriters]int) {
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestDataDirVictim$", "-test.timeout=30s")
	victim.Env = append(os.Environ(), victimDirVariable+"="+dir)
	out, err := victim.StdoutPipe()
	require.NoError(t, err)
	victim.Stderr = victim.Stdout
	require.NoError(t, victim.Start())
	var unexpected []string
	for in := bufio.NewScanner(out); in.Scan(); {
		lines--
		if lines == 0 {
			time.AfterFunc(delay, func() { _ = victim.Process.Kill() })
		}
		var writer, n int
		if _, err := fmt.Sscan(in.Text(), &writer, &n); err == nil {
			acked[writer] = n
		} else if in.Text() != "opening" {
			unexpected = append(unexpected, in.Text())
			time.AfterFunc(time.Second, func() { _ = victim.Process.Kill() })
		}
	}
	require.Error(t, victim.Wait())
	require.Empty(t, unexpected)
}

func TestDataDirSurvivesKill(t *testing.T) {
	dir := t.TempDir()
	rng := rand.New(rand.NewPCG(1, 1))
	var acked [victimWriters]int
	for range *killRounds {
		// Once while it works, and once while it recovers from that.
		runVictim(t, dir, 2+rng.IntN(600), time.Duration(rng.IntN(2000))*time.Microsecond, &acked)
		runVictim(t, dir, 1, time.Duration(rng.IntN(30_000))*time.Microsecond, &acked)
		s := openDir(t, dir)
		for writer, least := range acked {
			get := func(name string) string {
				value, _ := s.must("GET", fmt.Sprintf("{%d}%s", writer, name)).(string)
				return value
			}
			done, _ := strconv.Atoi(get("count"))
			require.GreaterOrEqual(t, done, least, "an acknowledged step is lost")
			require.LessOrEqual(t, done, least+2, "each kill leaves at most one step unacknowledged")
			require.Equal(t, get("count"), get("twin"))
			require.Empty(t, get("moving"))
			for n := done; n > max(0, done-victimSlots); n-- {
				require.True(t, victimRover(n) == get("slot"+strconv.Itoa(n%victimSlots)), "writer %d, step %d of %d", writer, n, done)
			}
			acked[writer] = done
		}
		require.NoError(t, s.Close())
	}
	checkpoints := openDir(t, dir).must("GET", "checkpoints")
	assert.NotNil(t, checkpoints)
	t.Log("steps", acked, "checkpoints", checkpoints)
}
