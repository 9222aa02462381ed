package engine

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/tiering"
)

// In these, K stands for a random key and V for a random value.
var modelWrites = []string{
	"SET K V", "SET K V EX 3", "APPEND K V", "APPEND K V", "DEL K", "EXPIRE K 2", "PERSIST K",
	"RENAME K K", "COPY K K REPLACE", "RPUSH K V", "LMOVE K K LEFT RIGHT", "SADD K V V", "SPOP K", "SUNIONSTORE K K K",
	"HSET K a V b V", "HEXPIRE K 2 FIELDS 1 a", "HSETNX K a V", "MULTI; RENAME K K; APPEND K V; EXEC",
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

func (j journaled) contents() (all []string) {
	for i := range modelKeys {
		all = append(all, j.must(fmt.Sprint("DUMP k", i)), j.must(fmt.Sprint("PEXPIRETIME k", i)))
	}
	return all
}

// Writes, expiry, eviction and flushes fall on both sides of cuts, whose checkpoints may fail.
func TestReopeningGivesWhatWasThere(t *testing.T) {
	dir, rng, plan := t.TempDir(), rand.New(rand.NewPCG(1, 1)), limits.PayAsYouGo()
	plan.Memory = 40_000
	failing, fail := context.WithCancel(t.Context())
	fail()
	j := openJournaled(t, dir, plan)
	for round := range 25 {
		var snapshot *tiering.Snapshot
		for steps := rng.IntN(200); steps > 0 || snapshot != nil; steps-- {
			switch n := rng.IntN(100); {
			case n < 6 && snapshot == nil:
				var err error
				snapshot, err = j.e.cut()
				require.NoError(t, err)
			case n < 2:
				_ = snapshot.Save(failing) // which fails unless writes have copied every key
				snapshot = nil
			case n < 6:
				require.NoError(t, snapshot.Save(t.Context()))
				snapshot = nil
			case n < 7:
				j.must("FLUSHALL")
			case n < 14:
				require.NoError(t, j.e.FastForward(time.Second))
			default:
				for command := range strings.SplitSeq(modelCommand(rng), ";") {
					_ = j.try(command) // many meet a missing key or the wrong type
				}
			}
		}
		want := j.contents()
		j.close()
		j = openJournaled(t, dir, plan)
		require.True(t, strings.Join(want, "") == strings.Join(j.contents(), ""), "round %d", round)
	}
	j.close()
}
