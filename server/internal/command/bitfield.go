package command

import (
	"bytes"
	"errors"
	"math"

	"github.com/fakestash/fakestash/server/internal/db"
	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store/str"
)

// bitOverflow is what a write does with a number that its field cannot hold.
type bitOverflow uint8

const (
	overflowWraps bitOverflow = iota
	overflowSaturates
	overflowFails
)

// bitStep is one GET, SET or INCRBY of BITFIELD.
type bitStep struct {
	offset     int64
	width      int
	signed     bool
	sets, adds bool
	operand    int64
	overflow   bitOverflow
}

// BITFIELD key [GET type offset | SET type offset value | INCRBY type offset increment |
// OVERFLOW WRAP | SAT | FAIL] ..., and BITFIELD_RO
func bitfield(c *Call) error {
	steps, needed, err := parseBitSteps(c.parse(2))
	if err != nil {
		return err
	}
	if needed > 0 && !c.Spec.Is(Writes) {
		return errors.New("ERR BITFIELD_RO only supports the GET subcommand")
	}
	s, err := open[str.String](c, c.Args[1])
	if err != nil {
		return err
	}
	changed := needed > s.Size()
	if err := c.padString(s, needed); err != nil {
		return err
	}
	c.Out.Array(len(steps))
	written := make([]db.Range, 0, 8)
	for _, step := range steps {
		stepChanged := c.runBitStep(s, step)
		changed = changed || stepChanged
		if step.sets || step.adds {
			written = append(written, bitRange(step.offset, step.width))
		}
	}
	if changed {
		c.Tx.Patch(c.Args[1], s, event.SetBit, written...)
	}
	return nil
}

func (c *Call) runBitStep(s *str.String, step bitStep) (changed bool) {
	old := step.wrap(s.Bits(step.offset, step.width))
	value, fits := step.result(old)
	switch {
	case !fits && step.overflow == overflowFails:
		c.Out.Null()
		return false
	case step.adds:
		c.Out.Int(value)
	default:
		c.Out.Int(old)
	}
	if value != old {
		s.SetBits(step.offset, step.width, uint64(value))
	}
	return value != old
}

// wrap returns the number that the field holds when given the low bits of n.
func (f bitStep) wrap(n uint64) int64 {
	spare := 64 - f.width
	if f.signed {
		return int64(n<<spare) >> spare
	}
	return int64(n << spare >> spare)
}

// result returns the field's next value, and whether that came without overflow.
func (f bitStep) result(old int64) (value int64, fits bool) {
	if f.sets {
		old = 0
	}
	sum, err := addInts(old, f.operand)
	value = f.wrap(uint64(old + f.operand))
	fits = err == nil && value == sum
	if fits || f.overflow != overflowSaturates {
		return value, fits
	}
	least, most := int64(0), f.wrap(math.MaxUint64)
	if f.signed {
		least = -1 << (f.width - 1)
		most = ^least
	}
	if f.operand > 0 || f.sets && !f.signed { // Redis reads a negative unsigned value as a huge one
		return most, false
	}
	return least, false
}

// parseBitSteps also returns how long the string must be for the steps that write.
func parseBitSteps(p parser) (steps []bitStep, needed int64, err error) {
	overflow := overflowWraps
	for p.more() {
		step := bitStep{overflow: overflow}
		switch {
		case p.option("OVERFLOW", 1):
			overflow = p.bitOverflow()
			continue
		case p.option("SET", 3):
			step.sets = true
		case p.option("INCRBY", 3):
			step.adds = true
		case !p.option("GET", 2):
			return nil, 0, errSyntax
		}
		if err := step.locate(p.next(), p.next()); err != nil {
			return nil, 0, err
		}
		if step.sets || step.adds {
			step.operand = p.int()
			needed = max(needed, (step.offset+int64(step.width)+7)/8)
		}
		steps = append(steps, step)
	}
	return steps, needed, p.err
}

func (p *parser) bitOverflow() bitOverflow {
	for i, word := range [...]string{overflowWraps: "WRAP", overflowSaturates: "SAT", overflowFails: "FAIL"} {
		if p.flag(word) {
			return bitOverflow(i)
		}
	}
	p.fail(errors.New("ERR Invalid OVERFLOW type specified"))
	return 0
}

// locate reads a type such as i16 or u8, and an offset in bits or, after #, in fields.
func (f *bitStep) locate(kind, offset []byte) error {
	f.signed = bytes.HasPrefix(kind, []byte("i"))
	width, err := parseInt(kind[min(1, len(kind)):])
	if err != nil || !f.signed && (kind[0] != 'u' || width == 64) || width < 1 || width > 64 {
		return errors.New("ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.")
	}
	f.width = int(width)
	if fields, ok := bytes.CutPrefix(offset, []byte("#")); ok {
		f.offset, err = parseBitOffset(fields, width)
	} else {
		f.offset, err = parseBitOffset(offset, 1)
	}
	return err
}
