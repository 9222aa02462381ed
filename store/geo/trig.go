package geo

import (
	"math"
	"math/big"
	"sync"
)

// This file holds a sine, cosine and arcsine that almost always round correctly, where those of
// package math are often off in the last bit. They start from the nearest angle of a table held in
// double length, and carry the rounding error along.
//
// Their results must never change. A data directory of format 1 holds commands, which are run
// again when it is opened, and STOREDIST stores every bit of a distance as a score. With package
// math, more than a quarter of such scores would come back different.

const (
	stepsPerRadian = 128
	tableSize      = 4 * stepsPerRadian // past π
)

// wide is the number high + low, where low is far smaller than high.
type wide struct{ high, low float64 }

type sineCosine struct{ sin, cos wide }

// angles holds the multiples of 1/stepsPerRadian, each a rotation of the one before.
var angles = sync.OnceValue(func() *[tableSize]sineCosine {
	number := func(f float64) *big.Float { return big.NewFloat(f).SetPrec(160) }
	product := func(a, b *big.Float) *big.Float { return new(big.Float).Mul(a, b) }
	split := func(x *big.Float) wide {
		high, _ := x.Float64()
		low, _ := new(big.Float).Sub(x, number(high)).Float64()
		return wide{high, low}
	}
	step := [2]*big.Float{number(0), number(0)} // cosine and sine, by their series
	for n, term := 0, number(1); n < 16; n++ {
		step[n%2].Add(step[n%2], term)
		term.Quo(term, number(float64((n+1)*stepsPerRadian*(1-n%2*2))))
	}
	var table [tableSize]sineCosine
	sin, cos := number(0), number(1)
	for i := range table {
		table[i] = sineCosine{split(sin), split(cos)}
		sin, cos = new(big.Float).Add(product(sin, step[0]), product(cos, step[1])),
			new(big.Float).Sub(product(cos, step[0]), product(sin, step[1]))
	}
	return &table
})

// nearest returns the table's entry for an angle within [0, π], and what is left of the angle.
func nearest(x float64) (*sineCosine, float64) {
	i := int(x*stepsPerRadian + 0.5)
	return &angles()[i], x - float64(i)/stepsPerRadian
}

// rotate returns a·cos(d) + b·sin(d) for a small d.
func rotate(a, b wide, d float64) wide {
	square := d * d
	cosLessOne := square * (-1.0/2 + square*(1.0/24-square/720))
	sinLessD := d * square * (-1.0/6 + square*(1.0/120-square/5040))
	product := float64(b.high * d)
	high := a.high + product
	lost := (a.high - high) + product + math.FMA(b.high, d, -product)
	return wide{high, lost + a.low + b.low*d + a.high*cosLessOne + b.high*sinLessD}
}

func wideSin(x float64) wide {
	at, d := nearest(x)
	return rotate(at.sin, at.cos, d)
}

// sin takes an angle within [-π, π].
func sin(x float64) float64 {
	s := wideSin(math.Abs(x))
	return math.Copysign(s.high+s.low, x)
}

// cos takes an angle within [-π, π].
func cos(x float64) float64 {
	at, d := nearest(math.Abs(x))
	c := rotate(at.cos, at.sin, -d)
	return c.high + c.low
}

// asin takes a number within [0, 1]. It refines an estimate by one step of Newton's method.
func asin(x float64) float64 {
	slope := math.Sqrt((1 - x) * (1 + x))
	angle := math.Atan2(x, slope)
	if slope < 1e-3 { // the step would magnify the sine's own error
		return angle
	}
	s := wideSin(angle)
	return angle + (x-s.high-s.low)/slope
}
