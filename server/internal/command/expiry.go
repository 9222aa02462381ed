package command

import (
	"fmt"
	"math"

	"github.com/fakestash/fakestash/store"
)

// This file holds how commands spell deadlines, for keys and for hash fields.

// timeForm is one way to write a deadline.
type timeForm struct {
	option   string // the word that announces it
	unit     int64  // in milliseconds
	absolute bool   // counts from 1970, not from now
}

var (
	inSeconds = timeForm{"EX", 1000, false}
	inMillis  = timeForm{"PX", 1, false}
	atSeconds = timeForm{"EXAT", 1000, true}
	atMillis  = timeForm{"PXAT", 1, true}
)

// timeForm consumes EX, PX, EXAT or PXAT if it is next and has an argument.
func (p *parser) timeForm() (timeForm, bool) {
	for _, form := range [...]timeForm{inSeconds, inMillis, atSeconds, atMillis} {
		if p.option(form.option, 1) {
			return form, true
		}
	}
	return timeForm{}, false
}

// origin returns the time from which the form counts.
func (f timeForm) origin(c *Call) int64 {
	if f.absolute {
		return c.epoch()
	}
	return c.Now
}

// deadline turns n into Unix milliseconds, which may have passed or be negative.
func (c *Call) deadline(form timeForm, n int64) (int64, error) {
	at, err := addInts(n*form.unit, form.origin(c))
	if err != nil || n > math.MaxInt64/form.unit || n < math.MinInt64/form.unit {
		return 0, c.errExpireTime()
	}
	return at, nil
}

// positiveDeadline is deadline for an argument that must be above zero, as SET's must.
func (c *Call) positiveDeadline(form timeForm, arg []byte) (int64, error) {
	n, err := parseInt(arg)
	if err != nil {
		return 0, err
	}
	if n <= 0 {
		return 0, c.errExpireTime()
	}
	at, err := c.deadline(form, n)
	// Under a dialect the deadline can come out as 0 or less, which would mean no TTL.
	return max(at, 1), err
}

func (c *Call) errExpireTime() error {
	return fmt.Errorf("ERR invalid expire time in '%s' command", c.Spec.ACL.Name)
}

// ttlOption is the choice among EX, PX, EXAT, PXAT and one word without an
// argument, KEEPTTL or PERSIST. The same choice may be repeated.
type ttlOption struct {
	form timeForm // zero unless a time was given
	time []byte

	keepOrPersist bool // KEEPTTL or PERSIST was given
}

// parse reads the option, and reports whether it was next.
func (o *ttlOption) parse(p *parser, word string) bool {
	form, timed := p.timeForm()
	switch {
	case timed && o.timed() && form != o.form:
		p.fail(errSyntax)
	case timed:
		o.form = form
		o.time = p.next()
	case p.flag(word):
		o.keepOrPersist = true
	default:
		return false
	}
	if o.keepOrPersist && o.timed() {
		p.fail(errSyntax)
	}
	return true
}

func (o *ttlOption) timed() bool { return o.form.unit != 0 }

// expireAt returns the deadline of a new value, where the word is KEEPTTL.
func (o *ttlOption) expireAt(c *Call) (int64, error) {
	switch {
	case o.timed():
		return c.positiveDeadline(o.form, o.time)
	case o.keepOrPersist:
		return store.KeepTTL, nil
	}
	return 0, nil
}

// expiryCondition is a set of the options NX, XX, GT and LT.
type expiryCondition uint8

const (
	ifNoTTL expiryCondition = 1 << iota
	ifTTL
	ifLater
	ifSooner
)

// expiryCondition consumes NX, XX, GT or LT if it is next, and otherwise returns 0.
func (p *parser) expiryCondition() expiryCondition {
	for i, word := range [...]string{"NX", "XX", "GT", "LT"} {
		if p.flag(word) {
			return 1 << i
		}
	}
	return 0
}

// allows reports whether the deadline current, where 0 is never, may become next.
func (e expiryCondition) allows(current, next int64) bool {
	if current == 0 {
		return e&(ifTTL|ifLater) == 0
	}
	return e&ifNoTTL == 0 && (e&ifLater == 0 || next > current) && (e&ifSooner == 0 || next < current)
}
