package vector

import "golang.org/x/sys/cpu"

var hasWideUnits = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// roughDot is dot in 32 bits. Meanwhile it starts to fetch a vector that comes later.
func roughDot(a, b, later []float32) float32 {
	const block = 32
	n := len(a) &^ (block - 1)
	if !hasWideUnits || n == 0 {
		return plainDot(a, b)
	}
	sum := wideDot(&a[0], &b[:n][0], &later[0], n)
	if n < len(a) {
		sum += plainDot(a[n:], b[n:])
	}
	return sum
}

// wideDot multiplies n elements, a multiple of 32. Plain Go takes ten times as long as reading them.
//
//go:noescape
func wideDot(a, b, later *float32, n int) float32
