package command

import (
	"errors"
	"math"

	"github.com/fakestash/fakestash/internal/upstash"
	"github.com/fakestash/fakestash/store/dense"
)

// This file holds the random picks of HRANDFIELD, SRANDMEMBER and ZRANDMEMBER.

const (
	maxRepeats      = 1 << 22 // bounds a negative count when no plan does
	measuredRepeats = 1 << 20 // beyond it, a reply that cannot fit is refused without learning its exact size
)

// pick chooses positions among n members: count distinct ones, or with a
// negative count that many with repeats. It takes O(count) time.
func (c *Call) pick(n int, count int64) ([]int, error) {
	if n == 0 {
		return nil, nil
	}
	rng := c.random()
	if count < 0 {
		const leastReply = int64(len("$0\r\n\r\n"))
		repeats := -max(count, -math.MaxInt64/leastReply)
		if repeats > measuredRepeats {
			if err := upstash.CheckRequest(c.Plan, repeats*leastReply); err != nil {
				return nil, err
			}
		}
		if repeats > maxRepeats {
			return nil, errors.New("ERR value is out of range")
		}
		positions := make([]int, repeats)
		for i := range positions {
			positions[i] = rng.IntN(n)
		}
		return positions, nil
	}
	if count >= int64(n/8) {
		return rng.Perm(n)[:min(count, int64(n))], nil
	}
	positions := make([]int, 0, count)
	taken := make(map[int]bool, count)
	for len(positions) < int(count) {
		pos := rng.IntN(n)
		if !taken[pos] {
			positions = append(positions, pos)
			taken[pos] = true
		}
	}
	return positions, nil
}

// tableOf is a pointer to a collection T whose members have values of type V.
type tableOf[T, V any] interface {
	valueOf[T]
	Table() *dense.Table[V]
}

// sampleCollection runs `key [count [withValues]]`, which picks members at
// random. The option, if the command has one, pairs each with what value writes.
func sampleCollection[T, V any, P tableOf[T, V]](c *Call, withValues string, value func(V)) error {
	p := c.parse(2)
	count := int64(1)
	counted := p.more()
	if counted {
		count = p.negatable()
	}
	paired := value != nil && p.flag(withValues)
	if err := p.done(); err != nil {
		return err
	}
	if paired && max(count, -count) > math.MaxInt64/2 {
		return errors.New("ERR value is out of range")
	}
	v, err := open[T, P](c, c.Args[1])
	if err != nil {
		return err
	}
	positions, err := c.pick(v.Len(), count)
	switch {
	case paired:
		c.Out.Pairs(len(positions))
	case counted:
		c.Out.Array(len(positions))
	case v.Len() == 0:
		c.Out.Null()
	}
	items := v.Table().Items()
	for _, pos := range positions {
		if paired {
			c.Out.Pair()
		}
		c.Out.String(items[pos].Key)
		if paired {
			value(items[pos].Value)
		}
	}
	return err
}
