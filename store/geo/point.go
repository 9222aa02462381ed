// Package geo reads a sorted set as a map: each score is a 52-bit geohash, so
// the members of one cell of the grid are one range of scores.
//
// The figures are Redis's, digit for digit. Products are wrapped in float64
// where a sum follows, since some processors would otherwise fuse the two and
// round differently.
package geo

import "math"

const (
	maxLongitude = 180
	maxLatitude  = 85.05112878 // where the Web Mercator square ends
	finest       = 26          // bits of a score for each axis

	earthRadius = 6372797.560856 // meters
	degree      = math.Pi / 180
)

// Point is a place, in degrees.
type Point struct{ Longitude, Latitude float64 }

// Valid reports whether p is on the grid.
func (p Point) Valid() bool {
	return math.Abs(p.Longitude) <= maxLongitude && math.Abs(p.Latitude) <= maxLatitude
}

// Score returns the score that stands for a valid point.
func (p Point) Score() float64 { return float64(p.cell(finest).hash()) }

// At returns the point that a score stands for: the middle of its cell.
func At(score float64) Point {
	var hash uint64
	if math.Abs(score) < 1<<63 { // ZADD can store any score
		hash = uint64(int64(score))
	}
	low, high := cell{gather(hash >> 1), gather(hash), finest}.corners()
	return Point{
		min((low.Longitude+high.Longitude)/2, maxLongitude),
		min((low.Latitude+high.Latitude)/2, maxLatitude),
	}
}

// Geohash returns the standard text form, whose grid reaches the poles. A score
// has too few bits for the eleventh character, which is always 0.
func (p Point) Geohash() [11]byte {
	const alphabet = "0123456789bcdefghjkmnpqrstuvwxyz"
	hash := cell{index(p.Longitude, maxLongitude, finest), index(p.Latitude, 90, finest), finest}.hash()
	text := [11]byte{10: '0'}
	for i := range 10 {
		text[i] = alphabet[hash>>(2*finest-5*(i+1))&31]
	}
	return text
}

// Distance returns the meters between two points, by the haversine formula.
func Distance(a, b Point) float64 {
	across := sin((radians(b.Longitude) - radians(a.Longitude)) / 2)
	if across == 0 {
		return northward(a, b)
	}
	from, to := radians(a.Latitude), radians(b.Latitude)
	up := sin((to - from) / 2)
	haversine := float64(up*up) + float64(cos(from)*cos(to)*across*across)
	return 2 * earthRadius * asin(math.Sqrt(min(haversine, 1)))
}

// northward returns the meters between the latitudes of two points.
func northward(a, b Point) float64 {
	return earthRadius * math.Abs(radians(b.Latitude)-radians(a.Latitude))
}

func radians(degrees float64) float64 { return float64(degrees * degree) }

// cell is one rectangle of the grid that has 2^bits columns and as many rows.
type cell struct {
	column, row uint32
	bits        int
}

func (p Point) cell(bits int) cell {
	return cell{index(p.Longitude, maxLongitude, bits), index(p.Latitude, maxLatitude, bits), bits}
}

// index returns which of 2^bits equal parts of [-limit, limit] holds degrees.
func index(degrees, limit float64, bits int) uint32 {
	return uint32((degrees + limit) / (2 * limit) * float64(int(1)<<bits))
}

// corners returns the south-west and north-east corners.
func (c cell) corners() (low, high Point) {
	edge := func(index, limit float64) float64 {
		return float64(index/float64(int(1)<<c.bits)*(2*limit)) - limit
	}
	column, row := float64(c.column), float64(c.row)
	return Point{edge(column, maxLongitude), edge(row, maxLatitude)},
		Point{edge(column+1, maxLongitude), edge(row+1, maxLatitude)}
}

// hash interleaves the bits of the column and the row.
func (c cell) hash() uint64 { return spread(c.column)<<1 | spread(c.row) }

// runs[i] has alternating runs of 2^i ones and zeros.
var runs = [...]uint64{
	0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f,
	0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff,
}

// spread moves bit i to bit 2i.
func spread(n uint32) uint64 {
	x := uint64(n)
	for i := 4; i >= 0; i-- {
		x = (x | x<<(1<<i)) & runs[i]
	}
	return x
}

// gather moves bit 2i to bit i.
func gather(x uint64) uint32 {
	x &= runs[0]
	for i := range 5 {
		x = (x | x>>(1<<i)) & runs[i+1]
	}
	return uint32(x)
}
