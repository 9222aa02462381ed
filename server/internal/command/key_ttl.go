package command

import (
	"errors"
	"fmt"

	"github.com/fakestash/fakestash/server/internal/event"
)

// EXPIRE key seconds [NX | XX | GT | LT], and PEXPIRE, EXPIREAT and PEXPIREAT
func expire(form timeForm) func(*Call) error {
	return func(c *Call) error {
		condition, err := parseKeyExpiryCondition(c.parse(3))
		if err != nil {
			return err
		}
		n, err := parseInt(c.Args[2])
		if err != nil {
			return err
		}
		deadline, err := c.deadline(form, n)
		if err != nil {
			return err
		}
		e := c.entry(c.Args[1])
		allowed := e.Exists() && condition.allows(e.ExpireAt(), deadline)
		if allowed {
			c.expireKey(c.Args[1], deadline)
		}
		c.Out.Flag(allowed)
		return nil
	}
}

func parseKeyExpiryCondition(p parser) (all expiryCondition, err error) {
	for p.more() {
		one := p.expiryCondition()
		if one == 0 {
			return 0, fmt.Errorf("ERR Unsupported option %s", clip(p.next()))
		}
		all |= one
	}
	switch {
	case all&ifNoTTL != 0 && all != ifNoTTL:
		return 0, errors.New("ERR NX and XX, GT or LT options at the same time are not compatible")
	case all&ifLater != 0 && all&ifSooner != 0:
		return 0, errors.New("ERR GT and LT options at the same time are not compatible")
	}
	return all, nil
}

// expireKey gives an existing key a deadline, or deletes it if that has passed.
func (c *Call) expireKey(key []byte, deadline int64) {
	if deadline <= c.Now {
		c.remove(key)
		return
	}
	c.Tx.SetTTL(key, deadline, event.Expire)
}

// PERSIST key
func persist(c *Call) error {
	c.Out.Flag(c.persistKey(c.Args[1]))
	return nil
}

// persistKey removes a key's deadline, and reports whether it had one.
func (c *Call) persistKey(key []byte) bool {
	if c.entry(key).ExpireAt() == 0 {
		return false
	}
	c.Tx.SetTTL(key, 0, event.Persist)
	return true
}

// TTL key, and PTTL, EXPIRETIME and PEXPIRETIME
func keyTTL(form timeForm) func(*Call) error {
	return func(c *Call) error {
		e := c.readEntry(c.Args[1])
		switch {
		case !e.Exists():
			c.Out.Int(-2)
		case e.ExpireAt() == 0:
			c.Out.Int(-1)
		default:
			ms := e.ExpireAt() - form.origin(c)
			// This rounds to the nearest unit. Adding half a unit first could overflow.
			c.Out.Int(ms/form.unit + ms%form.unit*2/form.unit)
		}
		return nil
	}
}
