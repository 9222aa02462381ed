package command

import (
	"errors"
	"math"
	"math/big"
	"strconv"

	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store/str"
)

// INCR key
func incr(c *Call) error { return c.incrementString(1) }

// DECR key
func decr(c *Call) error { return c.incrementString(-1) }

// INCRBY key increment
func incrby(c *Call) error {
	n, err := parseInt(c.Args[2])
	if err != nil {
		return err
	}
	return c.incrementString(n)
}

// DECRBY key decrement
func decrby(c *Call) error {
	n, err := parseInt(c.Args[2])
	if err != nil {
		return err
	}
	if n == math.MinInt64 {
		return errors.New("ERR decrement would overflow")
	}
	return c.incrementString(-n)
}

// counter returns the string at key, or a new "0" if there is none.
func (c *Call) counter(key []byte) (*str.String, error) {
	s, err := find[str.String](c, key)
	if s == nil && err == nil {
		s = str.New([]byte("0"))
	}
	return s, err
}

func (c *Call) incrementString(by int64) error {
	s, err := c.counter(c.Args[1])
	if err != nil {
		return err
	}
	n, err := parseInt(s.Bytes)
	if err != nil {
		return err
	}
	n, err = addInts(n, by)
	if err != nil {
		return err
	}
	s.Bytes = strconv.AppendInt(s.Bytes[:0], n, 10)
	c.save(c.Args[1], s, event.IncrBy)
	c.Out.Int(n)
	return nil
}

// INCRBYFLOAT key increment
func incrbyfloat(c *Call) error {
	s, err := c.counter(c.Args[1])
	if err != nil {
		return err
	}
	var terms [2]*big.Float
	for i, text := range [...][]byte{s.Bytes, c.Args[2]} {
		terms[i], err = parseLongDouble(text)
		if err != nil {
			return err
		}
	}
	sum, err := addLongDoubles(terms[0], terms[1])
	if err != nil {
		return err
	}
	s.Set(sum)
	c.save(c.Args[1], s, event.IncrByFloat)
	c.Out.Bulk(sum)
	return nil
}
