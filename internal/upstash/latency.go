package upstash

import (
	"math"
	"time"

	"github.com/fakestash/fakestash/limits"
)

// Everything in this file is a model, fitted to the timings that Upstash
// published at https://upstash.com/kb/redis-big-keys.

// The slowest HLEN of a cold hash, in milliseconds, on a database with 3 GB of
// memory and on one with 64 MB.
var (
	reloadElements = []float64{0, 1_000, 10_000, 100_000, 250_000, 500_000, 1_000_000}
	fastReloads    = []float64{0, 2.8, 4.2, 30, 108, 253, 566}
	slowReloads    = []float64{0, 1.4, 2.4, 117, 2553, 5053, 9449}
)

// ReloadTime models how long Upstash takes to bring a collection back from
// disk. It interpolates the published table, and past it keeps the last slope.
func ReloadTime(p *limits.Plan, elements int) time.Duration {
	x, y := reloadElements, fastReloads
	if p.SlowReloads {
		y = slowReloads
	}
	n, i := float64(elements), 1
	for i < len(x)-1 && x[i] < n {
		i++
	}
	ms := y[i-1] + (y[i]-y[i-1])*(n-x[i-1])/(x[i]-x[i-1])
	return time.Duration(math.Round(ms * float64(time.Millisecond)))
}

// RoundTrip models the network between a client and a database in one region.
const RoundTrip = time.Millisecond

// Coefficients in nanoseconds. docs/reference/latency.md says which figures set each.
const (
	perByte     = 1.9  // through one connection, before the real transfer
	perElement  = 500  // of a reply
	perScanStep = 11.8 // a page of a collection of n costs n·log₂n steps

	// All connections share one link.
	perLinkByte    = 1.4
	perLinkRequest = 62_500
)

// Work is what the time of a command depends on.
type Work struct {
	Requests int   // 1 for a command sent alone or first in a pipeline, and otherwise 0
	Bytes    int64 // of the command and its reply
	Elements int   // of the reply
	Scanned  int   // size of the collection of which the command read one page
}

// Time models how long the command takes, round trip aside, with no other traffic.
func (w Work) Time() time.Duration {
	n := float64(w.Scanned)
	return time.Duration(perByte*float64(w.Bytes) + perElement*float64(w.Elements) + perScanStep*n*math.Log2(n+1))
}

// LinkTime models how long the command occupies the link that all connections share.
func (w Work) LinkTime() time.Duration {
	return time.Duration(perLinkRequest*float64(w.Requests) + perLinkByte*float64(w.Bytes))
}
