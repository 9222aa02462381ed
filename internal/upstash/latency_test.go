package upstash_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fakestash/fakestash/internal/upstash"
	"github.com/fakestash/fakestash/limits"
)

func TestReloadTimeFollowsThePublishedTable(t *testing.T) {
	const us = time.Microsecond
	payg := limits.PayAsYouGo()
	free := limits.Free()
	for elements, want := range map[int][2]time.Duration{
		0:         {0, 0},
		500:       {1_400 * us, 700 * us},
		1_000:     {2_800 * us, 1_400 * us},
		10_000:    {4_200 * us, 2_400 * us},
		100_000:   {30_000 * us, 117_000 * us},
		250_000:   {108_000 * us, 2_553_000 * us},
		500_000:   {253_000 * us, 5_053_000 * us},
		750_000:   {409_500 * us, 7_251_000 * us},
		1_000_000: {566_000 * us, 9_449_000 * us},
		2_000_000: {1_192_000 * us, 18_241_000 * us},
	} {
		assert.Equal(t, want, [2]time.Duration{upstash.ReloadTime(&payg, elements), upstash.ReloadTime(&free, elements)}, "%d elements", elements)
	}
}

func TestModelledTimesGrowSmoothly(t *testing.T) {
	free := limits.Free()
	for name, cost := range map[string]func(n int) time.Duration{
		"reload":   func(n int) time.Duration { return upstash.ReloadTime(&free, n) },
		"bytes":    func(n int) time.Duration { return upstash.Work{Bytes: int64(n)}.Time() },
		"elements": func(n int) time.Duration { return upstash.Work{Elements: n}.Time() },
		"scan":     func(n int) time.Duration { return upstash.Work{Scanned: n}.Time() },
		"link":     func(n int) time.Duration { return upstash.Work{Bytes: int64(n)}.LinkTime() },
	} {
		assert.Zero(t, cost(0), name)
		for n := 4; n < 1<<29; n *= 2 {
			assert.Greater(t, cost(2*n), cost(n), "%s at %d", name, n)
			assert.Less(t, cost(2*n), 16*cost(n), "%s at %d", name, n)
		}
	}
}

func TestOneClientNeverFillsTheSharedLink(t *testing.T) {
	for bytes := int64(1); bytes < limits.GiB; bytes *= 4 {
		work := upstash.Work{Requests: 1, Bytes: bytes}
		assert.Less(t, work.LinkTime(), upstash.RoundTrip+work.Time(), "%d bytes", bytes)
	}
}
