package command

import (
	"cmp"
	"math/bits"

	"github.com/fakestash/fakestash/store/array"
)

// ARINFO describes how Redis and Upstash lay an array out. Ours has no such
// layout, so the figures are those that its indexes would give in theirs.
const (
	sliceSize      = 4096
	mostSparse     = 10   // values in a slice
	slicesInABlock = 2048 // a directory that outgrows one block becomes a list of blocks
	fewestBlocks   = 4
)

type arrayLayout struct {
	dense, sparse     sliceTally
	directory, blocks int
}

type sliceTally struct{ slices, values int }

func (t sliceTally) average() float64 { return float64(t.values) / float64(max(t.slices, 1)) }

func layoutOf(a *array.Array) (l arrayLayout) {
	var last uint64
	for slice, values := range a.Slices(sliceSize) {
		tally := &l.sparse
		if values > mostSparse {
			tally = &l.dense
		}
		tally.slices++
		tally.values += values
		if l.blocks == 0 || slice/slicesInABlock != last/slicesInABlock {
			l.blocks++
		}
		last = slice
	}
	if last < slicesInABlock {
		l.directory = 1 << bits.Len64(last)
		l.blocks = 0
	} else {
		l.directory = max(fewestBlocks, 1<<bits.Len(uint(l.blocks-1)))
	}
	return l
}

// ARINFO key [FULL]
func arinfo(c *Call) error {
	p := c.parse(2)
	full := p.flag("FULL")
	if err := p.done(); err != nil {
		return err
	}
	a, err := find[array.Array](c, c.Args[1])
	if a == nil {
		return cmp.Or(err, errNoSuchKey)
	}
	l := layoutOf(a)
	c.workOn(l.dense.slices+l.sparse.slices, lookUpTime)
	c.Out.Later(c.Out.Map, func() int { return l.write(c, a, full) })
	return nil
}

// write writes ARINFO's fields, and returns their number.
func (l arrayLayout) write(c *Call, a *array.Array, full bool) (fields int) {
	name := func(text string) *Call {
		fields++
		c.Out.String(text)
		return c
	}
	next := a.Next()
	if next > array.MaxIndex {
		next = 0
	}
	name("count").Out.Count(a.Len())
	name("len").writeIndex(a.Span())
	name("next-insert-index").writeIndex(next)
	name("slices").Out.Count(l.dense.slices + l.sparse.slices)
	name("directory-size").Out.Count(l.directory)
	name("super-dir-entries").Out.Count(l.blocks)
	name("slice-size").Out.Count(sliceSize)
	if full {
		name("dense-slices").Out.Count(l.dense.slices)
		name("sparse-slices").Out.Count(l.sparse.slices)
		name("avg-dense-size").Out.Double(l.dense.average())
		name("avg-dense-fill").Out.Double(l.dense.average() / sliceSize)
		name("avg-sparse-size").Out.Double(l.sparse.average())
	}
	return fields
}
