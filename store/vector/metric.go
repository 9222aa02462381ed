package vector

import "math"

// Metric is a way to compare vectors. The numbers are stored.
type Metric uint8

// The metrics.
const (
	Cosine Metric = iota
	Euclidean
	Dot
)

// String returns the name that commands use.
func (m Metric) String() string { return [...]string{"COSINE", "EUCLIDEAN", "DOT"}[m] }

// Score returns how close two finite vectors of one dimension are, from 0 to 1.
// It is the same on every machine.
func (m Metric) Score(a, b []float32) float64 { return m.score(pointOf(a), pointOf(b)) }

// SquaredLength returns the square of a vector's length.
func SquaredLength(v []float32) float64 { return dot(v, v) }

func (m Metric) score(a, b point) float64 {
	if m != Euclidean {
		return m.scoreOf(dot(a.elements, b.elements), a, b)
	}
	distance := 0.0 // scoreOf would lose the small distance between two long vectors
	for i, element := range a.elements {
		gap := float64(element) - float64(b.elements[i])
		distance += float64(gap * gap) // the conversion forbids a fused operation, which only some machines have
	}
	return 1 / (1 + distance)
}

// scoreOf returns the score of two vectors that have the given dot product. It never falls as that rises.
func (m Metric) scoreOf(product float64, a, b point) float64 {
	switch {
	case m == Euclidean:
		return 1 / (1 + max(a.square+b.square-2*product, 0))
	case m == Cosine && product != 0:
		product /= math.Sqrt(a.square * b.square)
	}
	return min(max((1+product)/2, 0), 1)
}

// ceiling returns a number that the score does not exceed, given the dot product in 32 bits.
func (m Metric) ceiling(rough float64, a, b point) float64 {
	if math.Abs(rough) > math.MaxFloat32 || math.IsNaN(rough) {
		return 1
	}
	// Each step errs by at most 2^-24 of the two lengths' product, or by 2^-149 near zero.
	// The slack is twice that, and for EUCLIDEAN it also covers the rounding of the squares.
	lengths := (a.square + b.square) / 2
	if m == Cosine {
		lengths = math.Sqrt(a.square * b.square)
	}
	return m.scoreOf(rough+float64(len(a.elements)+2)*(lengths*0x1p-23+0x1p-148), a, b)
}

// dot multiplies exactly, since a float64 holds any product of two float32s.
func dot(a, b []float32) (sum float64) {
	b = b[:len(a)]
	for i, element := range a {
		sum += float64(element) * float64(b[i])
	}
	return sum
}

// plainDot is dot in 32 bits, with several sums so that no addition waits for the last.
func plainDot(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	b = b[:len(a)]
	i := 0
	for ; i+16 <= len(a); i += 16 {
		x, y := (*[16]float32)(a[i:i+16]), (*[16]float32)(b[i:i+16])
		s0 += x[0]*y[0] + x[1]*y[1] + x[2]*y[2] + x[3]*y[3]
		s1 += x[4]*y[4] + x[5]*y[5] + x[6]*y[6] + x[7]*y[7]
		s2 += x[8]*y[8] + x[9]*y[9] + x[10]*y[10] + x[11]*y[11]
		s3 += x[12]*y[12] + x[13]*y[13] + x[14]*y[14] + x[15]*y[15]
	}
	for ; i < len(a); i++ {
		s0 += a[i] * b[i]
	}
	return s0 + s1 + s2 + s3
}
