package durable

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
)

// In these, K stands for a random key and V for a random value.
var modelWrites = []string{
	"SET K V", "SET K V EX 3", "APPEND K V", "APPEND K V", "DEL K", "EXPIRE K 2", "PERSIST K",
	"RENAME K K", "COPY K K REPLACE", "RPUSH K V", "LMOVE K K LEFT RIGHT", "SADD K V V", "SPOP K", "SUNIONSTORE K K K",
	"HSET K a V b V", "HEXPIRE K 2 FIELDS 1 a", "HSETNX K a V", "SETRANGE K 20 V", "SETBIT K 99 1",
	"XADD K * f V g V", "XADD K * f V g V h V", "XADD K MAXLEN 9 * f V", "XGROUP CREATE K g 0", "XREADGROUP GROUP g c COUNT 2 STREAMS K >",
	"MULTI; RENAME K K; APPEND K V; EXEC",
	"EVAL redis.call('APPEND',ARGV[1],redis.call('GET',ARGV[2]))error() 0 K K",
}

func modelCommand(rng *rand.Rand) string {
	words := strings.Fields(modelWrites[rng.IntN(len(modelWrites))])
	for i, word := range words {
		switch strings.TrimSuffix(word, ";") {
		case "K":
			words[i] = fmt.Sprint("k", rng.IntN(modelKeys), word[1:])
		case "V": // sizes that a checkpoint keeps in each of its ways
			words[i] = fmt.Sprint(rng.IntN(100), strings.Repeat("v", []int{1, 1000, 10_000}[rng.IntN(3)]), word[1:])
		}
	}
	return strings.Join(words, " ")
}

const modelKeys = 8

func (c *client) contents() (all []string) {
	for i := range modelKeys {
		all = append(all, c.must(fmt.Sprint("DUMP k", i)), c.must(fmt.Sprint("PEXPIRETIME k", i)))
	}
	return all
}

// Writes, expiry, eviction and flushes fall on both sides of cuts, whose checkpoints may fail.
func TestReopeningGivesWhatWasThere(t *testing.T) {
	dir, rng, plan := t.TempDir(), rand.New(rand.NewPCG(1, 1)), limits.PayAsYouGo()
	plan.Memory = 40_000
	j := open(t, dir, plan)
	for round := range 60 {
		var finish func(error) error
		for steps := rng.IntN(200); steps > 0 || finish != nil; steps-- {
			switch n := rng.IntN(100); {
			case n < 6 && finish == nil:
				finish = j.beginCheckpoint()
			case n < 2:
				require.Error(t, finish(context.Canceled))
				finish = nil
			case n < 6:
				require.NoError(t, finish(nil))
				finish = nil
			case n < 7:
				j.must("FLUSHALL")
			case n < 8:
				require.NoError(t, j.db.SetTime(j.db.Clock.Time().Add(-2*time.Second)))
			case n < 10:
				_ = j.db.Evict(fmt.Sprint("k", rng.IntN(modelKeys))) // it may be missing
			case n < 17:
				require.NoError(t, j.db.FastForward(time.Second))
			default:
				for command := range strings.SplitSeq(modelCommand(rng), ";") {
					_ = j.try(command) // many meet a missing key or the wrong type
				}
			}
		}
		want := j.contents()
		j.close()
		j = open(t, dir, plan)
		require.True(t, strings.Join(want, "") == strings.Join(j.contents(), ""), "round %d", round)
	}
	j.close()
}
