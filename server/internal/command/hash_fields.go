package command

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strings"

	"github.com/fakestash/fakestash/store/hash"
)

// This file parses the hash commands that take `FIELDS numfields field ...`.
// Redis has three grammars for them, each with its own error texts.

var (
	errFieldsTwice   = errors.New("ERR FIELDS keyword specified multiple times")
	errFieldsMissing = errors.New("ERR missing FIELDS argument")
)

// openFields reads `key FIELDS numfields field [field ...]`.
func (c *Call) openFields() (*hash.Hash, [][]byte, error) {
	h, err := open[hash.Hash](c, c.Args[1])
	p := c.parse(2)
	p.fail(err)
	if !p.flag("FIELDS") {
		p.fail(errors.New("ERR Mandatory argument FIELDS is missing or not at the right position"))
	}
	n := p.atLeast(1, errors.New("ERR Number of fields must be a positive integer"))
	if n != int64(len(p.rest)) {
		p.fail(errors.New("ERR The `numfields` parameter must match the number of arguments"))
	}
	return h, p.rest, p.err
}

// fieldList reads numfields, which fails with invalid, and then width arguments for each field.
func (p *parser) fieldList(width int64, invalid error) [][]byte {
	n := p.atLeast(1, invalid)
	if n > math.MaxInt32 {
		p.fail(invalid)
	}
	return p.list(n*width, errors.New("ERR wrong number of arguments"))
}

// failUnknownArgument quotes the next argument as Redis does: up to a NUL, and without a final line break.
func (p *parser) failUnknownArgument() {
	arg, _, _ := strings.Cut(clip(p.next()), "\x00")
	p.fail(errors.New("ERR unknown argument: " + strings.TrimRight(arg, "\r\n")))
}

// fieldDeadline reads a field's deadline, which may have passed.
func (c *Call) fieldDeadline(p *parser, form timeForm) int64 {
	n := p.int()
	at, err := c.deadline(form, n)
	if n < 0 {
		p.fail(errors.New("ERR invalid expire time, must be >= 0"))
	} else if err != nil || at > hash.MaxDeadline {
		p.fail(c.errExpireTime())
	}
	return at
}

// conditionalFields reads the `[NX|XX|GT|LT]` and the fields of HEXPIRE, in either order.
func (p *parser) conditionalFields() (condition expiryCondition, fields [][]byte) {
	for p.more() {
		if next := p.expiryCondition(); next != 0 {
			condition |= next
			continue
		}
		switch {
		case !p.flag("FIELDS"):
			p.failUnknownArgument()
		case fields != nil:
			p.fail(errFieldsTwice)
		case len(p.rest) < 2:
			p.fail(errors.New("ERR FIELDS requires at least numfields and one field argument"))
		default:
			fields = p.fieldList(1, errors.New("ERR Parameter `numFields` should be greater than 0"))
		}
	}
	if fields == nil {
		p.fail(errFieldsMissing)
	}
	if bits.OnesCount8(uint8(condition)) > 1 {
		p.fail(errors.New("ERR Multiple condition flags specified"))
	}
	return condition, fields
}

// fieldOptions are the arguments of HGETEX and HSETEX, which come in any order.
type fieldOptions struct {
	fields        [][]byte // in HSETEX, each is followed by its value
	timed         bool
	at            int64
	keepOrPersist bool // PERSIST in HGETEX, KEEPTTL in HSETEX
	fnx, fxx      bool
}

// parseFieldOptions reads the arguments of HSETEX, or else those of HGETEX.
func (c *Call) parseFieldOptions(withValues bool) (o fieldOptions, err error) {
	p := c.parse(2)
	word := "PERSIST"
	width := int64(1)
	if withValues {
		word = "KEEPTTL"
		width = 2
	}
	for p.more() {
		arg := p.rest[0]
		switch {
		case p.flag("FIELDS"):
			if o.fields != nil {
				p.fail(errFieldsTwice)
			} else if !p.more() {
				p.fail(c.Spec.errArity())
			}
			o.fields = p.fieldList(width, errors.New("ERR invalid number of fields"))
		case withValues && (p.flag("FNX") || p.flag("FXX")):
			if o.fnx || o.fxx {
				p.fail(errors.New("ERR Only one of FXX or FNX arguments can be specified"))
			}
			o.fnx, o.fxx = is(arg, "FNX"), is(arg, "FXX")
		default:
			o.parseTTL(c, &p, word)
		}
	}
	if o.fields == nil {
		p.fail(errFieldsMissing)
	}
	return o, p.err
}

// parseTTL reads EX, PX, EXAT or PXAT and its time, or the word.
func (o *fieldOptions) parseTTL(c *Call, p *parser, word string) {
	form, timed := p.timeForm()
	lacksTime := !timed && (p.flag("EX") || p.flag("PX") || p.flag("EXAT") || p.flag("PXAT"))
	switch {
	case !timed && !lacksTime && !p.flag(word):
		p.failUnknownArgument()
	case o.timed || o.keepOrPersist:
		p.fail(fmt.Errorf("ERR Only one of EX, PX, EXAT, PXAT or %s arguments can be specified", word))
	case lacksTime:
		p.fail(errors.New("ERR missing expire time"))
	case timed:
		o.timed = true
		o.at = c.fieldDeadline(p, form)
	default:
		o.keepOrPersist = true
	}
}
