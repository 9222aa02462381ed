package limits_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
)

func TestParsePlan(t *testing.T) {
	for typed, name := range map[string]string{
		"free": "free", " FREE\r": "free", "Pay as You Go": "payg", "Fixed 1GB": "fixed-1gb", "fixed_500gb": "fixed-500gb",
	} {
		p, err := limits.ParsePlan(typed)
		require.NoError(t, err)
		assert.Equal(t, name, p.Name)
	}
	_, err := limits.ParsePlan("pro")
	assert.ErrorContains(t, err, `unknown plan "pro": choose one of free, payg, fixed-250mb`)
}

func TestSet(t *testing.T) {
	var p limits.Plan
	for _, size := range []string{"64mb", "64MiB", "64 MB", "64m", "67108864", "0.0625GB", "65536kb\r\n"} {
		require.NoError(t, p.Set("Memory", size))
		assert.EqualValues(t, 64*limits.MiB, p.Memory, size)
	}
	require.NoError(t, p.Set("monthly_commands", "500,000"))
	require.NoError(t, p.Set("scriptTime", "1s"))
	want := limits.Plan{Memory: 64 * limits.MiB, MonthlyCommands: 500_000, ScriptTime: time.Second}

	assert.ErrorContains(t, p.Set("memory", "-1"), `limit memory: "-1" is not a size`)
	assert.ErrorContains(t, p.Set("memory", "15eb"), "is not a size")
	assert.ErrorContains(t, p.Set("connections", "many"), "is not a count")
	assert.ErrorContains(t, p.Set("script-time", "250"), "is not a time such as 250ms")
	assert.ErrorContains(t, p.Set("size", "1"), `unknown limit "size": choose one of request-size`)
	assert.Equal(t, want, p)

	p.KeySize = -1
	assert.ErrorContains(t, p.Validate(), "key-size is negative")
}

func TestCost(t *testing.T) {
	cost := limits.Usage{Commands: 1_000_000, Bandwidth: 300 * limits.GiB, Storage: 3 * limits.GiB}.Cost()
	assert.InDeltaSlice(t, []float64{2, 3, 0.5, 5.5}, []float64{cost.Commands, cost.Bandwidth, cost.Storage, cost.Total}, 1e-9)
	assert.Zero(t, limits.Usage{Bandwidth: 200 * limits.GiB, Storage: limits.GiB}.Cost().Total)
}
