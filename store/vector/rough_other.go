//go:build !amd64

package vector

// roughDot is dot in 32 bits.
func roughDot(a, b, _ []float32) float32 { return plainDot(a, b) }
