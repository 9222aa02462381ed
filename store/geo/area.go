package geo

import (
	"iter"
	"math"
	"slices"

	"github.com/fakestash/fakestash/store/zset"
)

// halfEquator is the meters that one column spans on the grid of one bit.
const halfEquator = 20037726.37

// Area is a circle or a box. Its measures are in meters.
type Area struct {
	Center        Point
	Box           bool
	Radius        float64
	Width, Height float64
}

// Match is a member inside an area.
type Match struct {
	zset.Element
	Distance float64 // meters from the center
}

// Search yields the members of s that are inside the area. It reads only the
// cells around the center, and in Redis's order, which an unsorted reply shows.
func (a Area) Search(s *zset.Set) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		for _, c := range a.cover(make([]cell, 0, len(compass))) {
			shift := 2 * (finest - c.bits)
			end := float64((c.hash() + 1) << shift)
			for e := range s.From(float64(c.hash() << shift)) {
				if e.Score >= end {
					break
				}
				distance, inside := a.locate(At(e.Score))
				if inside && !yield(Match{e, distance}) {
					return
				}
			}
		}
	}
}

// locate reports whether p is inside the area, and if so how far from its center.
func (a Area) locate(p Point) (distance float64, inside bool) {
	if a.Box && (northward(p, a.Center) > a.Height/2 || Distance(p, Point{a.Center.Longitude, p.Latitude}) > a.Width/2) {
		return 0, false
	}
	distance = Distance(a.Center, p)
	return distance, a.Box || distance <= a.Radius
}

// compass lists a cell and its neighbours, as steps east and north.
var compass = [...]struct{ east, north int }{
	{0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1},
}

// cover appends the center's cell and those of its neighbours that the area reaches.
func (a Area) cover(cells []cell) []cell {
	low, high := a.bounds()
	middle := a.Center.cell(a.bits())
	blockLow, _ := middle.move(-1, -1).corners()
	_, blockHigh := middle.move(1, 1).corners()
	if middle.bits > 1 && (blockLow.Longitude > low.Longitude || blockLow.Latitude > low.Latitude ||
		blockHigh.Longitude < high.Longitude || blockHigh.Latitude < high.Latitude) {
		middle = a.Center.cell(middle.bits - 1)
	}
	cellLow, cellHigh := middle.corners()
	for _, step := range compass {
		unreached := step.east < 0 && cellLow.Longitude < low.Longitude || step.east > 0 && cellHigh.Longitude > high.Longitude ||
			step.north < 0 && cellLow.Latitude < low.Latitude || step.north > 0 && cellHigh.Latitude > high.Latitude
		c := middle.move(step.east, step.north)
		if (middle.bits == 1 || !unreached) && !slices.Contains(cells, c) {
			cells = append(cells, c)
		}
	}
	return cells
}

// bounds returns the south-west and north-east corners of a rectangle around the area.
func (a Area) bounds() (low, high Point) {
	across, up := a.Radius, a.Radius
	if a.Box {
		across, up = a.Width/2, a.Height/2
	}
	rise := up / earthRadius / degree
	// A degree of longitude is shortest at the edge nearest the pole, so that edge decides the width.
	run := across / earthRadius / math.Cos(radians(math.Abs(a.Center.Latitude)+rise)) / degree
	return Point{a.Center.Longitude - run, a.Center.Latitude - rise}, Point{a.Center.Longitude + run, a.Center.Latitude + rise}
}

// bits chooses the grid whose cells are about as big as the area.
func (a Area) bits() int {
	reach := a.Radius
	if a.Box {
		reach = math.Hypot(a.Width/2, a.Height/2)
	}
	if reach == 0 {
		return finest
	}
	bits := -1
	for ; reach < halfEquator; reach *= 2 {
		bits++
	}
	for _, narrower := range [...]float64{66, 80} { // cells shrink toward the poles
		if math.Abs(a.Center.Latitude) > narrower {
			bits--
		}
	}
	return min(max(bits, 1), finest)
}

// move returns a neighbour, wrapping around the edges of the grid.
func (c cell) move(east, north int) cell {
	mask := uint32(1)<<c.bits - 1
	if east != 0 {
		c.column = (c.column + uint32(east)) & mask
	}
	if north != 0 {
		c.row = (c.row + uint32(north)) & mask
	}
	return c
}
