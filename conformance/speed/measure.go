//go:build unix

package main

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// inTurns takes a sample from each rival in turn, round after round, so that a
// noisy moment hits all alike. It returns each one's median; NaN for a nil rival.
func inTurns(rivals ...func() float64) []float64 {
	samples := make([][]float64, len(rivals))
	for range *rounds {
		for i, sample := range rivals {
			if sample != nil {
				samples[i] = append(samples[i], sample())
			}
		}
	}
	medians := make([]float64, len(rivals))
	for i := range samples {
		medians[i] = quantile(samples[i], 0.5)
	}
	return medians
}

func quantile(samples []float64, q float64) float64 {
	if len(samples) == 0 {
		return math.NaN()
	}
	slices.Sort(samples)
	return samples[int(q*float64(len(samples)))]
}

// timed returns a sampler that repeats op for at least a turn, and gives its mean in microseconds.
func timed(turn time.Duration, op func()) func() float64 {
	return func() float64 {
		began, n := time.Now(), 0
		for ; n == 0 || time.Since(began) < turn; n++ {
			op()
		}
		return micros(time.Since(began)) / float64(n)
	}
}

func micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// figure prints about three digits, or a dash for NaN.
func figure(f float64) string {
	switch {
	case math.IsNaN(f):
		return "-"
	case f < 10:
		return fmt.Sprintf("%.2f", f)
	case f < 100:
		return fmt.Sprintf("%.1f", f)
	}
	return fmt.Sprintf("%.0f", f)
}

func heading(label string, columns ...string) {
	fmt.Printf("%-26s", label)
	for _, column := range columns {
		fmt.Printf(" %12s", column)
	}
	fmt.Println()
}

func row(label string, figures ...float64) {
	var columns []string
	for _, f := range figures {
		columns = append(columns, figure(f))
	}
	heading(label, columns...)
}
