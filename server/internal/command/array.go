package command

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store/array"
	"github.com/fakestash/fakestash/store/dense"
)

var arrayCommands = []row{
	{"ARCOUNT", 2, Reads | Fast, first(Read), withValue(countElements[*array.Array])},
	{"ARDEL", -3, Writes | Fast, first(Edit), arrayDelete(1, event.ARDel)},
	{"ARDELRANGE", -4, Writes, first(Edit), arrayDelete(2, event.ARDelRange)},
	{"ARGET", 3, Reads | Fast, first(Read), arget},
	{"ARGETRANGE", 4, Reads, first(Read), argetrange},
	{"ARGREP", -6, Reads, first(Read), argrep},
	{"ARINFO", -2, Reads, first(Read), arinfo},
	{"ARINSERT", -3, Writes | Fast, first(Grow), arinsert},
	{"ARLASTITEMS", -3, Reads, first(Read), arlastitems},
	{"ARLEN", 2, Reads | Fast, first(Read), withValue(arlen)},
	{"ARMGET", -3, Reads | Fast, first(Read), armget},
	{"ARMSET", -4, Writes | Fast, first(Grow), armset},
	{"ARNEXT", 2, Reads | Fast, first(Read), withValue(arnext)},
	{"AROP", -5, Reads, first(Read), arop},
	{"ARRING", -4, Writes, first(Grow), arring},
	{"ARSCAN", -4, Reads, first(Read), arscan},
	{"ARSEEK", 3, Writes | Fast, first(Edit), arseek},
	{"ARSET", -4, Writes | Fast, first(Grow), arset},
}

// maxArrayRange bounds ARGETRANGE, which answers for every hole too.
const maxArrayRange = 1_000_000

var (
	errArrayIndex = errors.New("ERR invalid array index")
	errArrayRange = errors.New("ERR range exceeds maximum of 1000000 items")
)

// arrayIndex reads the index of a slot.
func (p *parser) arrayIndex() uint64 {
	index, err := parseUint(dense.View(p.next()))
	if err != nil || index > array.MaxIndex {
		p.fail(errArrayIndex)
	}
	return index
}

// arrayLimit reads the number after LIMIT.
func (p *parser) arrayLimit() int64 {
	limit := p.int()
	if limit <= 0 {
		p.fail(errors.New("ERR LIMIT must be positive"))
	}
	return limit
}

// openArray opens the command's key, unless its arguments have failed.
func (c *Call) openArray(p *parser) (*array.Array, error) {
	if p.err != nil {
		return nil, p.err
	}
	return open[array.Array](c, c.Args[1])
}

// writeIndex writes an index or a length, which may be too big for an integer reply.
func (c *Call) writeIndex(n uint64) {
	if n > math.MaxInt64 {
		c.Out.Number('(', strconv.AppendUint(nil, n, 10))
	} else {
		c.Out.Int(int64(n))
	}
}

// writeSlot writes an index and its value, as a pair in either protocol.
func (c *Call) writeSlot(index uint64, value string) {
	c.Out.Array(2)
	c.writeIndex(index)
	c.Out.String(value)
}

// ARLEN key
func arlen(c *Call, a *array.Array) { c.writeIndex(a.Span()) }

// ARGET key index
func arget(c *Call) error {
	a, err := open[array.Array](c, c.Args[1])
	if err != nil {
		return err
	}
	for p := c.parse(2); p.more(); {
		index := p.arrayIndex()
		if p.err != nil {
			return p.err
		}
		c.Out.StringOrNull(a.Get(index))
	}
	return nil
}

// ARMGET key index [index ...]
func armget(c *Call) error {
	c.Out.Array(len(c.Args) - 2)
	return arget(c)
}

// ARGETRANGE key start end
func argetrange(c *Call) error {
	p := c.parse(2)
	start, end := p.arrayIndex(), p.arrayIndex()
	a, err := c.openArray(&p)
	if err != nil {
		return err
	}
	if distance(start, end) >= maxArrayRange {
		return errArrayRange
	}
	c.Out.Array(int(distance(start, end)) + 1)
	c.writeWithHoles(a, start, end)
	return nil
}

func distance(a, b uint64) uint64 { return max(a, b) - min(a, b) }

// writeWithHoles writes a value or a null for each index from one to another.
func (c *Call) writeWithHoles(a *array.Array, start, end uint64) {
	var written uint64
	for index, value := range a.Range(start, end) {
		for ; written < distance(start, index); written++ {
			c.Out.Null()
		}
		c.Out.String(value)
		written++
	}
	for ; written <= distance(start, end); written++ {
		c.Out.Null()
	}
}

// ARSCAN key start end [LIMIT count]
func arscan(c *Call) error {
	p := c.parse(2)
	start := p.arrayIndex()
	end := p.arrayIndex()
	limit := int64(math.MaxInt64)
	switch {
	case !p.more():
	case len(p.rest) != 2:
		p.fail(c.Spec.errArity())
	case p.flag("LIMIT"):
		limit = p.arrayLimit()
	default:
		p.fail(errSyntax)
	}
	a, err := c.openArray(&p)
	if err != nil {
		return err
	}
	if start > end { // Redis would scan downward, which Upstash does not
		limit = 0
	}
	left := int(min(limit, int64(a.Count(start, end))))
	c.Out.Array(left)
	for index, value := range a.Range(start, end) {
		if left == 0 {
			break
		}
		c.writeSlot(index, value)
		left--
	}
	return nil
}

// slotsFit reports whether n values, one or more, have slots from an index on.
func slotsFit(index uint64, n int) bool { return index <= array.MaxIndex-uint64(n-1) }

// ARSET key index value [value ...]
func arset(c *Call) error {
	p := c.parse(2)
	index := p.arrayIndex()
	if p.more() && !slotsFit(index, len(p.rest)) {
		p.fail(errArrayIndex)
	}
	a, err := c.openArray(&p)
	if err != nil {
		return err
	}
	before := a.Len()
	for i, value := range p.rest {
		a.Set(index+uint64(i), dense.View(value))
	}
	c.save(c.Args[1], a, event.ARSet)
	c.Out.Count(a.Len() - before)
	return nil
}

// ARMSET key index value [index value ...]
func armset(c *Call) error {
	if len(c.Args)%2 != 0 {
		return c.Spec.errArity()
	}
	p := c.parse(2)
	var indexes []uint64
	for ; p.more(); p.next() {
		indexes = append(indexes, p.arrayIndex())
	}
	a, err := c.openArray(&p)
	if err != nil {
		return err
	}
	before := a.Len()
	for i, index := range indexes {
		a.Set(index, dense.View(c.Args[3+2*i]))
	}
	c.save(c.Args[1], a, event.ARMSet)
	c.Out.Count(a.Len() - before)
	return nil
}

// ARDEL key index [index ...]
// ARDELRANGE key start end [start end ...]
func arrayDelete(indexesEach int, why event.Event) func(*Call) error {
	return func(c *Call) error {
		p := c.parse(2)
		if len(p.rest)%indexesEach != 0 {
			return c.Spec.errArity()
		}
		var indexes []uint64
		for p.more() {
			indexes = append(indexes, p.arrayIndex())
		}
		a, err := c.openArray(&p)
		if err != nil {
			return err
		}
		removed := 0
		for ends := range slices.Chunk(indexes, indexesEach) {
			removed += a.Remove(ends[0], ends[len(ends)-1])
		}
		if removed > 0 {
			c.workOn(removed, compareTime)
			c.save(c.Args[1], a, why)
		}
		c.Out.Count(removed)
		return nil
	}
}
