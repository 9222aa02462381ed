package zset

import (
	"math/bits"
	"slices"
)

// Sorted puts elements in a sorted set's order, and returns them.
func Sorted(elements []Element) []Element {
	if !slices.IsSortedFunc(elements, compare) {
		radixSort(elements, make([]Element, len(elements)))
	}
	return elements
}

// radixSort deals elements into buckets by the first eight bits in which their scores
// differ, and sorts each bucket. On a big set that is several times faster than comparing.
func radixSort(elements, scratch []Element) {
	const few, digit = 48, 8
	var differing uint64
	if len(elements) > few {
		for _, e := range elements {
			differing |= e.entry().Key ^ elements[0].entry().Key
		}
	}
	if differing == 0 {
		slices.SortFunc(elements, compare)
		return
	}
	shift := max(bits.Len64(differing)-digit, 0)
	var next [1 << digit]int // first each bucket's size, and then where its next element goes
	for _, e := range elements {
		next[byte(e.entry().Key>>shift)]++
	}
	start := 0
	for bucket, size := range next {
		next[bucket], start = start, start+size
	}
	for _, e := range scratch[:copy(scratch, elements)] {
		place := &next[byte(e.entry().Key>>shift)]
		elements[*place] = e
		*place++
	}
	start = 0
	for _, end := range next {
		if end-start > 1 {
			radixSort(elements[start:end], scratch)
		}
		start = end
	}
}
