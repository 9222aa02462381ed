package hll

import (
	"encoding/binary"
	"math"
)

// histogram counts the registers of each rank.
type histogram [64]int

// estimate is the improved estimator of Otmar Ertl, https://arxiv.org/abs/1702.01284.
//
// Products are converted to float64 here and below so that no machine fuses them
// with a sum, which would round differently.
func (h *histogram) estimate() int64 {
	const m = registers
	z := m * tau(1-float64(h[rankBits+1])/m)
	for rank := rankBits; rank > 0; rank-- {
		z = (z + float64(h[rank])) / 2
	}
	z += float64(m * sigma(float64(h[0])/m))
	count := math.Round(m * m / (2 * math.Ln2) / z)
	if count >= math.MaxInt64 { // only with registers written by hand
		return math.MaxInt64
	}
	return int64(count)
}

// sigma corrects for registers that are still zero.
func sigma(x float64) float64 {
	if x == 1 {
		return math.Inf(1)
	}
	sum, last := x, -1.0
	for weight := 1.0; sum != last; weight *= 2 {
		x *= x
		last, sum = sum, sum+float64(x*weight)
	}
	return sum
}

// tau corrects for registers that are at the highest rank.
func tau(x float64) float64 {
	if x == 0 || x == 1 {
		return 0
	}
	sum, last := 1-x, -1.0
	for weight := 0.5; sum != last; weight /= 2 {
		x = math.Sqrt(x)
		last, sum = sum, sum-float64((1-x)*(1-x)*weight)
	}
	return sum / 3
}

// murmur64 is MurmurHash64A, with the seed that Redis uses.
func murmur64(b []byte) uint64 {
	const seed, multiplier, shift = 0xadc83b19, 0xc6a4a7935bd1e995, 47
	h := seed ^ uint64(len(b))*multiplier
	for ; len(b) >= 8; b = b[8:] {
		k := binary.LittleEndian.Uint64(b) * multiplier
		h = (h ^ (k^k>>shift)*multiplier) * multiplier
	}
	if len(b) > 0 {
		var tail [8]byte
		copy(tail[:], b)
		h = (h ^ binary.LittleEndian.Uint64(tail[:])) * multiplier
	}
	h = (h ^ h>>shift) * multiplier
	return h ^ h>>shift
}
