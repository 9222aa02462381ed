package command

import (
	"errors"
	"iter"
	"slices"

	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/hll"
	"github.com/fakestash/fakestash/store/set"
)

var setOperations = [...]set.Operation{union: set.Union, intersection: set.Intersection, difference: set.Difference}

// combineSets combines the sets at keys. A missing one is empty.
func (c *Call) combineSets(op combination, keys [][]byte) (members iter.Seq[string], err error) {
	sets := make([]*set.Set, len(keys))
	inputs := make([]store.Value, len(keys))
	for i, key := range keys {
		sets[i], err = open[set.Set](c, key)
		if err != nil {
			return nil, err
		}
		inputs[i] = sets[i]
	}
	return countingWork(c, op, inputs, setOperations[op](sets)), nil
}

// SDIFF | SINTER | SUNION key [key ...]
func listSets(op combination) func(*Call) error {
	return func(c *Call) error {
		members, err := c.combineSets(op, c.Args[1:])
		if err != nil {
			return err
		}
		c.Out.Later(c.Out.Set, func() (n int) {
			for member := range members {
				c.Out.String(member)
				n++
			}
			return n
		})
		return nil
	}
}

// SDIFFSTORE | SINTERSTORE | SUNIONSTORE destination key [key ...]
func storeSets(op combination, why event.Event) func(*Call) error {
	return func(c *Call) error {
		members, err := c.combineSets(op, c.Args[2:])
		if err != nil {
			return err
		}
		result := set.Collect(members)
		c.workThrough(result, addTime)
		c.Out.Count(result.Len())
		return c.replace(c.Args[1], result, 0, why)
	}
}

// SDIFFCARD | SINTERCARD | SUNIONCARD numkeys key [key ...] [LIMIT limit]
//
// SUNIONCARD also takes APPROX, as a flag.
func countSets(op combination, flags ...string) func(*Call) error {
	return func(c *Call) error {
		p := c.parse(1)
		keys := p.list(p.atLeast(1, errNumKeys), errTooFewKeys)
		count := countExactly[string]
		if slices.ContainsFunc(p.rest, func(arg []byte) bool { return is(arg, "APPROX") }) {
			count = countRoughly
		}
		limit := p.cardLimit(flags...)
		if p.err != nil {
			return p.err
		}
		members, err := c.combineSets(op, keys)
		if err == nil {
			c.Out.Int(count(members, limit))
		}
		return err
	}
}

// cardLimit reads the `[LIMIT limit]` that ends SINTERCARD, ZINTERCARD and the
// like, after [parser.list]. The given flags may stand around it.
func (p *parser) cardLimit(flags ...string) (limit int64) {
	for p.more() {
		if p.option("LIMIT", 1) {
			limit = p.atLeast(0, errors.New("ERR LIMIT can't be negative"))
		} else if !slices.ContainsFunc(flags, p.flag) {
			p.fail(errSyntax)
		}
	}
	return zeroIsAll(limit)
}

func countExactly[M any](members iter.Seq[M], limit int64) (n int64) {
	for range members {
		n++
		if n == limit {
			break
		}
	}
	return n
}

// countRoughly is no faster than an exact count. It is there to be as inexact as an estimate on
// Upstash, so that code which relies on an exact count fails here too.
func countRoughly(members iter.Seq[string], limit int64) int64 {
	sketch := hll.New()
	var element []byte
	for member := range members {
		element = append(element[:0], member...)
		sketch.Add(element)
	}
	return min(sketch.Count(), limit)
}
