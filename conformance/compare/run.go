package compare

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/fakestash/fakestash/conformance/internal/match"
	"github.com/fakestash/fakestash/conformance/internal/wire"
)

// side is one of the two servers.
type side struct {
	name      string
	client    *wire.Client
	inspector *wire.Client // reads the state, always in RESP2
}

// pair is two empty servers. The first is taken to be right.
type pair struct {
	sides      [2]side
	identical  bool             // no mark excuses a difference
	allow      []*regexp.Regexp // as in grammar
	stateEvery int              // steps between comparisons of all data; 0 for none

	// before runs ahead of each command. It also runs, with no args, ahead of a comparison of all data.
	before func(args []string, pause time.Duration) error
}

// difference is a command that the servers answered differently.
type difference struct {
	args    []string
	names   [2]string
	replies [2]wire.Value
}

func (d *difference) Error() string {
	return fmt.Sprintf("%s\n%10s: %.1500v\n%10s: %.1500v", wire.Format(d.args), d.names[0], d.replies[0], d.names[1], d.replies[1])
}

// run returns the first difference, and how many steps it took to show.
func (p *pair) run(steps []step) (int, error) {
	for i, s := range steps {
		if err := p.step(s); err != nil {
			return i + 1, fmt.Errorf("the command from %s differs: %w", s.place, err)
		}
		if p.stateEvery > 0 && ((i+1)%p.stateEvery == 0 || i+1 == len(steps)) {
			if err := p.compareState(); err != nil {
				return i + 1, fmt.Errorf("the data then differs: %w", err)
			}
		}
	}
	return len(steps), nil
}

func (p *pair) step(s step) error {
	forget := s.forget && !p.identical
	for _, args := range s.sent {
		if err := p.before(args, s.pause); err != nil {
			return err
		}
		_, d, err := p.both(s.rule, args, func(on side) (wire.Value, error) { return p.send(on.client, s, args) })
		if err != nil {
			return err
		}
		if d != nil && !p.allows(d) {
			return d
		}
		forget = forget || d != nil
	}
	if !forget {
		return nil
	}
	// Any argument may be a key, and deleting one that is not does no harm.
	del := append([]string{"DEL"}, slices.Concat(s.sent...)...)
	_, err := p.inspect(match.Rule{Kind: true}, del...)
	return err
}

func (p *pair) allows(d *difference) bool {
	return slices.ContainsFunc(d.replies[:], func(reply wire.Value) bool {
		return matchesAny(p.allow, wire.Format(d.args)+" => "+reply.String())
	})
}

// both asks each side, and returns the first one's reply and any difference.
func (p *pair) both(rule match.Rule, args []string, ask func(side) (wire.Value, error)) (wire.Value, *difference, error) {
	d := &difference{args: args}
	for i, on := range p.sides {
		reply, err := ask(on)
		if err != nil {
			return reply, nil, fmt.Errorf("%s\n%10s: %w", wire.Format(args), on.name, err)
		}
		d.names[i] = on.name
		d.replies[i] = reply
	}
	if p.identical {
		rule = match.Rule{}
	}
	if rule.Agree(d.replies[0], d.replies[1]) {
		return d.replies[0], nil, nil
	}
	return d.replies[0], d, nil
}

func (p *pair) send(c *wire.Client, s step, args []string) (wire.Value, error) {
	switch {
	case s.mayBlock():
		return withoutBlocking(c, args)
	case s.rule.Scan && p.identical:
		pages, err := match.Walk(c, args)
		return wire.Value{Kind: wire.Array, Items: pages}, err
	}
	return s.rule.Do(c, args)
}

// withoutBlocking runs a command inside a transaction, where it cannot wait.
func withoutBlocking(c *wire.Client, args []string) (wire.Value, error) {
	if _, err := c.Call("MULTI"); err != nil {
		return wire.Value{}, err
	}
	queued, err := c.Do(args...)
	if err != nil {
		return queued, err
	}
	done, err := c.Do("EXEC")
	switch {
	case queued.Kind == wire.Error:
		return queued, err
	case len(done.Items) == 1:
		return done.Items[0], err
	}
	return done, err
}

// shrink drops as many steps as it can while fails still reports an error.
func shrink(steps []step, failure error, fails func([]step) (int, error)) ([]step, error) {
	deadline := time.Now().Add(10 * time.Second)
	for size := (len(steps) + 1) / 2; size > 0; {
		before := len(steps)
		for start := 0; start < len(steps) && time.Now().Before(deadline); {
			fewer := slices.Concat(steps[:start], steps[min(start+size, len(steps)):])
			if n, err := fails(fewer); err != nil {
				steps, failure = fewer[:n], err
			} else {
				start += size
			}
		}
		if size > 1 || len(steps) == before {
			size /= 2
		}
	}
	return steps, failure
}
