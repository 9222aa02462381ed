package command

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/set"
	"github.com/fakestash/fakestash/store/zset"
)

// zsetOperation is a way to combine sorted sets.
type zsetOperation combination

const (
	zunion = zsetOperation(union)
	zinter = zsetOperation(intersection)
	zdiff  = zsetOperation(difference)
)

// ZUNION numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE SUM | MIN | MAX] [WITHSCORES]
// ZINTER takes the same; ZDIFF has no WEIGHTS or AGGREGATE.
func (op zsetOperation) reply(c *Call) error {
	p := c.parse(1)
	elements, withScores := op.combine(c, &p)
	if p.err != nil {
		return p.err
	}
	w := c.startElements(len(elements), withScores)
	for _, e := range elements {
		w.write(e)
	}
	return nil
}

// ZUNIONSTORE destination numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE SUM | MIN | MAX]
// ZINTERSTORE takes the same; ZDIFFSTORE has no options.
func (op zsetOperation) store(c *Call) error {
	p := c.parse(2)
	elements, _ := op.combine(c, &p)
	if p.err != nil {
		return p.err
	}
	z := zset.Collect(len(elements), slices.Values(elements))
	return c.storeSortedSet(c.Args[1], z, [...]event.Event{event.ZUnionStore, event.ZInterStore, event.ZDiffStore}[op])
}

// ZINTERCARD numkeys key [key ...] [LIMIT limit]
func zintercard(c *Call) error {
	p := c.parse(1)
	sources, inputs := parseZsetSources(c, &p)
	limit := p.cardLimit()
	if p.err != nil {
		return p.err
	}
	c.Out.Int(countExactly(countingWork(c, intersection, inputs, zset.Intersection(sources, zset.Sum)), limit))
	return nil
}

// combine reads the keys and options, and returns the result in order, unless p fails.
func (op zsetOperation) combine(c *Call, p *parser) (elements []zset.Element, withScores bool) {
	sources, inputs := parseZsetSources(c, p)
	aggregate := zset.Sum
	for p.more() {
		switch {
		case op != zdiff && p.option("WEIGHTS", len(sources)):
			for i := range sources {
				sources[i].Weight = p.floatOr(errors.New("ERR weight value is not a float"))
			}
		case op != zdiff && p.option("AGGREGATE", 1):
			aggregate = parseAggregate(p)
		case c.Spec.Is(Reads) && p.flag("WITHSCORES"):
			withScores = true
		default:
			p.fail(errSyntax)
		}
	}
	switch {
	case p.err != nil:
		return nil, false
	case op == zunion:
		elements = zset.Union(sources, aggregate)
	case op == zinter:
		elements = slices.Collect(zset.Intersection(sources, aggregate))
	default:
		elements = zset.Difference(sources)
	}
	c.workToCombine(combination(op), inputs)
	c.workOn(len(elements), rankTime)
	return zset.Sorted(elements), withScores
}

func parseAggregate(p *parser) zset.Aggregate {
	switch {
	case p.flag("MIN"):
		return zset.Min
	case p.flag("MAX"):
		return zset.Max
	case !p.flag("SUM"):
		p.fail(errSyntax)
	}
	return zset.Sum
}

// parseZsetSources reads numkeys and that many keys, each a sorted set, a set or missing.
func parseZsetSources(c *Call, p *parser) (sources []zset.Source, inputs []store.Value) {
	n := p.int()
	if n < 1 {
		p.fail(fmt.Errorf("ERR at least 1 input key is needed for '%s' command", c.Spec.ACL.Name))
	}
	keys := p.list(n, errSyntax)
	sources = make([]zset.Source, len(keys))
	inputs = make([]store.Value, len(keys))
	for i, key := range keys {
		v, err := c.value(key)
		sources[i].Weight = 1
		inputs[i] = v
		switch v := v.(type) {
		case nil:
			inputs[i] = new(zset.Set)
		case *zset.Set:
			sources[i].Sorted = v.Table()
		case *set.Set:
			sources[i].Plain = v.Table()
		default:
			err = errWrongType
		}
		if err != nil {
			p.fail(err)
			return nil, nil
		}
	}
	return sources, inputs
}
