//go:build unix

package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"strconv"
	"time"

	"github.com/fakestash/fakestash/server"
)

// vectors times a query against the quickest way that Go has to read as many bytes.
func vectors() {
	const count, dimension = 100_000, 384
	s := must(server.Start())
	defer func() { check(s.Close()) }()
	rng := rand.New(rand.NewPCG(1, 1))
	plain := bytes.Repeat([]byte{1}, count*dimension*4)
	heading("metric", "query ms", "read ms", "ratio")
	for _, metric := range []string{"COSINE", "EUCLIDEAN", "DOT"} {
		must(s.Do("VECTOR.CREATE", "v", "DIM", dimension, "METRIC", metric))
		for i := range count {
			must(s.Do("VECTOR.ADD", "v", i, "FP32", unitVector(rng, dimension)))
		}
		runtime.GC()
		query := unitVector(rng, dimension)
		t := inTurns(
			timed(100*time.Millisecond, func() { must(s.Do("VECTOR.QUERY", "v", "TOPK", 10, "FP32", query)) }),
			timed(100*time.Millisecond, func() { runtime.KeepAlive(bytes.IndexByte(plain, 0)) }))
		row(metric, t[0]/1000, t[1]/1000, t[0]/t[1])
		must(s.Do("VECTOR.DROP", "v"))
	}
}

func unitVector(rng *rand.Rand, dimension int) (blob []byte) {
	elements, length := make([]float64, dimension), 0.0
	for i := range elements {
		elements[i] = rng.NormFloat64()
		length += elements[i] * elements[i]
	}
	for _, element := range elements {
		blob = binary.LittleEndian.AppendUint32(blob, math.Float32bits(float32(element/math.Sqrt(length))))
	}
	return blob
}

// sparseArrays measures the heap of arrays that have one value, at a high index.
func sparseArrays() {
	const count = 100_000
	s := must(server.Start())
	defer func() { check(s.Close()) }()
	heap := func() float64 {
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	before := heap()
	for i := range count {
		must(s.Do("ARSET", "a"+strconv.Itoa(i), "1000000000000", "value"))
	}
	fmt.Printf("%.0f bytes, with its key\n", (heap()-before)/count)
}
