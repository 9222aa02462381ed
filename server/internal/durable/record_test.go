package durable

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/str"
)

// A checkpoint, a script and MSET each write many values into one buffer.
func TestManyValuesGrowTheirBufferSeldom(t *testing.T) {
	var w codec.Writer
	v, growths := str.New([]byte("value")), 0
	for range 10_000 {
		before := cap(w.Buf)
		writeValue(&w, v)
		if cap(w.Buf) != before {
			growths++
		}
	}
	assert.Less(t, growths, 20)
}
