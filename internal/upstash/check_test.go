package upstash_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/internal/upstash"
	"github.com/fakestash/fakestash/limits"
)

func TestBoundariesAndTexts(t *testing.T) {
	const docs = ". See https://upstash.com/docs/redis/troubleshooting/"
	free := limits.Free()
	off := limits.Plan{}
	fixed, err := limits.ParsePlan("fixed-1gb")
	require.NoError(t, err)
	pending := func(p *limits.Plan, n int64) error { return upstash.CheckPending(p, n, 100, "s", "g", "c") }
	commands := func(p *limits.Plan, n int64) error { return upstash.CheckMonth(p, n, 0) }
	bandwidth := func(p *limits.Plan, n int64) error { return upstash.CheckMonth(p, 0, n) }
	for _, c := range []struct {
		plan  limits.Plan
		check func(*limits.Plan, int64) error
		last  int64
		text  string
	}{
		{free, upstash.CheckRequest, 10485760,
			"ERR max request size exceeded. Limit: 10485760 bytes, Actual: 10485761 bytes" + docs + "max_request_size_exceeded for details"},
		{free, upstash.CheckRecord, 104857600,
			"ERR max single record size exceeded. Limit: 104857600 bytes, Actual: 104857601 bytes" + docs + "max_record_size_exceeded for details"},
		{free, upstash.CheckKey, 32768, "ERR max key size exceeded. Limit: 32768 bytes, Actual: 32769 bytes"},
		{free, upstash.CheckData, 268435456,
			"ERR DB capacity quota exceeded. Threshold: 268435456 bytes, Usage: 268435457 bytes" + docs + "db_capacity_quota_exceeded for details"},
		{fixed, upstash.CheckData, limits.GiB,
			"ERR This database has reached current Fixed plan limits. Please upgrade manually or enable auto upgrade on Upstash Console"},
		{fixed, bandwidth, 100*limits.GiB - 1,
			"ERR This database has reached current Fixed plan limits. Please upgrade manually or enable auto upgrade on Upstash Console"},
		{free, commands, 499_999, "ERR max requests limit exceeded. Limit: 500000, Usage: 500000" + docs + "max_requests_limit for details"},
		{free, upstash.CheckConnections, 10_000, "ERR max concurrent connections exceeded"},
		{free, upstash.CheckKeysMatches, 5000, "ERR too many keys to fetch, please use SCAN"},
		{free, upstash.CheckKeysTotal, 99_999, "ERR KEYS command is disabled because total number of keys is too large, please use SCAN"},
		{free, pending, 899, "ERR XReadGroup is cancelled. Pending Entries List limit per consumer is about to be reached. " +
			"Limit: 1000, Current PEL size: 900, Requested Read: 100, Key: s, Group: g, Consumer: c."},
	} {
		assert.NoError(t, c.check(&c.plan, c.last), c.text)
		assert.EqualError(t, c.check(&c.plan, c.last+1), c.text)
		assert.NoError(t, c.check(&off, c.last+1), "zero is off")
	}
	assert.Error(t, upstash.CheckPending(&free, 1, math.MaxInt64, "s", "g", "c"), "the sum must not overflow")
}
