package limits_test

import (
	"math"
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

func TestBoundariesAndTexts(t *testing.T) {
	const docs = ". See https://upstash.com/docs/redis/troubleshooting/"
	free, off := limits.Free(), limits.Plan{}
	fixed, err := limits.ParsePlan("fixed-1gb")
	require.NoError(t, err)
	pending := func(p *limits.Plan, n int64) error { return p.CheckPending(n, 100, "s", "g", "c") }
	commands := func(p *limits.Plan, n int64) error { return p.CheckMonth(n, 0) }
	bandwidth := func(p *limits.Plan, n int64) error { return p.CheckMonth(0, n) }
	for _, c := range []struct {
		plan  limits.Plan
		check func(*limits.Plan, int64) error
		last  int64
		text  string
	}{
		{free, (*limits.Plan).CheckRequest, 10485760,
			"ERR max request size exceeded. Limit: 10485760 bytes, Actual: 10485761 bytes" + docs + "max_request_size_exceeded for details"},
		{free, (*limits.Plan).CheckRecord, 104857600,
			"ERR max single record size exceeded. Limit: 104857600 bytes, Actual: 104857601 bytes" + docs + "max_record_size_exceeded for details"},
		{free, (*limits.Plan).CheckKey, 32768, "ERR max key size exceeded. Limit: 32768 bytes, Actual: 32769 bytes"},
		{free, (*limits.Plan).CheckData, 268435456,
			"ERR DB capacity quota exceeded. Threshold: 268435456 bytes, Usage: 268435457 bytes" + docs + "db_capacity_quota_exceeded for details"},
		{fixed, (*limits.Plan).CheckData, limits.GiB,
			"ERR This database has reached current Fixed plan limits. Please upgrade manually or enable auto upgrade on Upstash Console"},
		{fixed, bandwidth, 100*limits.GiB - 1,
			"ERR This database has reached current Fixed plan limits. Please upgrade manually or enable auto upgrade on Upstash Console"},
		{free, commands, 499_999, "ERR max requests limit exceeded. Limit: 500000, Usage: 500000" + docs + "max_requests_limit for details"},
		{free, (*limits.Plan).CheckConnections, 10_000, "ERR max concurrent connections exceeded"},
		{free, (*limits.Plan).CheckKeysMatches, 5000, "ERR too many keys to fetch, please use SCAN"},
		{free, (*limits.Plan).CheckKeysTotal, 99_999, "ERR KEYS command is disabled because total number of keys is too large, please use SCAN"},
		{free, pending, 899, "ERR XReadGroup is cancelled. Pending Entries List limit per consumer is about to be reached. " +
			"Limit: 1000, Current PEL size: 900, Requested Read: 100, Key: s, Group: g, Consumer: c."},
	} {
		assert.NoError(t, c.check(&c.plan, c.last), c.text)
		assert.EqualError(t, c.check(&c.plan, c.last+1), c.text)
		assert.NoError(t, c.check(&off, c.last+1), "zero is off")
	}
	assert.Error(t, free.CheckPending(1, math.MaxInt64, "s", "g", "c"), "the sum must not overflow")
}

func TestCost(t *testing.T) {
	cost := limits.Usage{Commands: 1_000_000, Bandwidth: 300 * limits.GiB, Storage: 3 * limits.GiB}.Cost()
	assert.InDeltaSlice(t, []float64{2, 3, 0.5, 5.5}, []float64{cost.Commands, cost.Bandwidth, cost.Storage, cost.Total}, 1e-9)
	assert.Zero(t, limits.Usage{Bandwidth: 200 * limits.GiB, Storage: limits.GiB}.Cost().Total)
}
