package command

import (
	"iter"
	"slices"
	"time"

	"github.com/fakestash/fakestash/store"
)

// This file holds the model of a command's work, which counts towards a script's time limit.

// The times err low, so that a script is not stopped for time that it did not use.
const (
	compareTime  = 2 * time.Nanosecond   // to step past an element of a list
	jsonStepTime = 5 * time.Nanosecond   // for a step of a JSON command
	elementTime  = 10 * time.Nanosecond  // to look at an element in place
	parseTime    = 20 * time.Nanosecond  // to read a value as a number
	keyTime      = 20 * time.Nanosecond  // to look at a key in a scan
	lookUpTime   = 50 * time.Nanosecond  // to find a member in a table
	addTime      = 100 * time.Nanosecond // to add a member to a table
	rankTime     = 150 * time.Nanosecond // to put a member in order
	distanceTime = 300 * time.Nanosecond // to measure how far away a place is

	readPerNanosecond      = 16 // bytes that are compared, counted or hashed
	allocatedPerNanosecond = 4

	// slowestByte is more than any command takes for each byte of its values.
	slowestByte = 200 * time.Nanosecond
	slowestFast = 10 * time.Millisecond
)

// workOn counts work on elements that the command's arguments and reply do not show.
func (c *Call) workOn(elements int, each time.Duration) {
	c.Client.worked += time.Duration(elements) * each
}

// explainTime adds the most real time that a command could need for a value of the given size. A
// script is not stopped for a pause that this explains, which covers the work that has no model. A
// Fast command explains only a short pause.
func (c *Call) explainTime(size int64) {
	most := time.Duration(size) * slowestByte
	if c.Spec.Is(Fast) {
		most = min(most, slowestFast)
	}
	c.Client.explained += most
}

// workOnBytes is workOn for bytes that are read.
func (c *Call) workOnBytes(n int) { c.workOn(n/readPerNanosecond, time.Nanosecond) }

// workOnNewBytes is workOn for bytes that are allocated.
func (c *Call) workOnNewBytes(n int64) { c.workOn(int(n/allocatedPerNanosecond), time.Nanosecond) }

// workThrough counts work on all of a value.
func (c *Call) workThrough(v store.Value, each time.Duration) {
	c.workOn(v.Len(), each)
	c.workOnBytes(int(v.Size()))
}

// workToCopy counts a copy of v.
func (c *Call) workToCopy(v store.Value) {
	switch store.KindOf(v) {
	case store.String:
		c.workOnNewBytes(v.Size())
	default:
		c.workThrough(v, elementTime)
	}
}

// combination is a way to combine sets or sorted sets.
type combination uint8

const (
	union combination = iota
	intersection
	difference
)

// workToCombine counts the inputs that a combination must read to their end.
func (c *Call) workToCombine(how combination, inputs []store.Value) {
	switch how {
	case union:
		for _, v := range inputs {
			c.workThrough(v, lookUpTime)
		}
	case intersection:
		c.workThrough(slices.MinFunc(inputs, func(a, b store.Value) int { return a.Len() - b.Len() }), lookUpTime)
	case difference:
		c.workThrough(inputs[0], lookUpTime)
	}
}

// countingWork returns the members of a combination, and counts its work as they are
// read, since a LIMIT may spare most of it.
func countingWork[M any](c *Call, how combination, inputs []store.Value, members iter.Seq[M]) iter.Seq[M] {
	return func(yield func(M) bool) {
		read := 0
		for member := range members {
			read++
			if !yield(member) {
				c.workOn(read, lookUpTime)
				return
			}
		}
		c.workToCombine(how, inputs)
	}
}
