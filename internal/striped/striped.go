// Package striped counts without sharing. Each writer adds to a stripe of its own,
// which no other core has in its cache, and a reader sums the stripes.
package striped

import "sync/atomic"

const (
	stripes = 16
	// A stripe updates the shared rough total only when it crosses a multiple of 1<<grainBits,
	// so that writers seldom meet there.
	grainBits = 12
	roughness = stripes << grainBits
)

// Stripe is a writer's place in every [Counter].
type Stripe uint32

var last atomic.Uint32

// Next returns the stripe for a new writer.
func Next() Stripe { return Stripe(last.Add(1)) }

type padded struct {
	atomic.Int64
	_ [56]byte
}

// Counter is a total. The zero Counter is ready, and it is safe for concurrent use.
type Counter struct {
	parts [stripes]padded
	rough padded // up to roughness below the sum
}

// Add adds delta, which may be negative.
func (c *Counter) Add(to Stripe, delta int64) {
	if delta == 0 {
		return
	}
	n := c.parts[to%stripes].Add(delta)
	if grains := n>>grainBits - (n-delta)>>grainBits; grains != 0 {
		c.rough.Add(grains << grainBits)
	}
}

// Sum returns the total.
func (c *Counter) Sum() (sum int64) {
	for i := range c.parts {
		sum += c.parts[i].Load()
	}
	return sum
}

// Set adds whatever makes the total n, and returns that.
func (c *Counter) Set(n int64) (added int64) {
	added = n - c.Sum()
	c.Add(0, added)
	return added
}

// Over reports whether the total is more than limit. It looks at the stripes only near the limit.
func (c *Counter) Over(limit int64) bool {
	return c.rough.Load()+roughness > limit && c.Sum() > limit
}
