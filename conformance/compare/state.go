package compare

import (
	"errors"
	"strings"

	"github.com/fakestash/fakestash/conformance/internal/match"
	"github.com/fakestash/fakestash/conformance/internal/wire"
)

// sameTime allows for the two servers running a command one after the other.
var sameTime = match.Rule{Near: 2000}

// inspect runs a command on both servers, which must agree.
func (p *pair) inspect(rule match.Rule, args ...string) (wire.Value, error) {
	reply, d, err := p.both(rule, args, func(on side) (wire.Value, error) { return on.inspector.Do(args...) })
	if d != nil {
		return reply, d
	}
	return reply, err
}

func (p *pair) same(rule match.Rule, args ...string) error {
	_, err := p.inspect(rule, args...)
	return err
}

// compareState compares every key's type, expiry and value.
func (p *pair) compareState() error {
	if err := p.before(nil, 0); err != nil {
		return err
	}
	keys, err := p.inspect(match.Rule{Unordered: true}, "KEYS", "*")
	if err != nil {
		return err
	}
	for _, key := range keys.Texts() {
		kind, err := p.inspect(match.Rule{}, "TYPE", key)
		if err != nil {
			return err
		}
		if err := errors.Join(p.compareValue(kind.Text, key), p.same(sameTime, "PEXPIRETIME", key)); err != nil {
			return err
		}
	}
	return nil
}

func (p *pair) compareValue(kind, key string) error {
	switch kind {
	case "string":
		value, err := p.inspect(match.Rule{}, "GET", key)
		if err != nil && !p.identical && strings.HasPrefix(value.Text, "HYLL") {
			// One HyperLogLog has several encodings, and Redis caches its count among the bytes.
			return p.same(match.Rule{}, "PFCOUNT", key)
		}
		return err
	case "list":
		return p.same(match.Rule{}, "LRANGE", key, "0", "-1")
	case "set":
		return p.same(match.Rule{Unordered: true}, "SMEMBERS", key)
	case "zset":
		return p.same(match.Rule{}, "ZRANGE", key, "0", "-1", "WITHSCORES")
	case "hash":
		return p.compareHash(key)
	case "stream":
		return p.compareStream(key)
	case "array":
		return errors.Join(p.same(match.Rule{}, "ARSCAN", key, "0", "18446744073709551614"), p.same(match.Rule{}, "ARNEXT", key))
	case "vector":
		return p.same(match.Rule{}, "DUMP", key)
	}
	return p.same(match.Rule{}, "JSON.GET", key)
}

func (p *pair) compareHash(key string) error {
	all, err := p.inspect(match.Rule{Pairs: true}, "HGETALL", key)
	for i := 0; i < len(all.Items) && err == nil; i += 2 {
		err = p.same(sameTime, "HPEXPIRETIME", key, "FIELDS", "1", all.Items[i].Text)
	}
	return err
}

func (p *pair) compareStream(key string) error {
	if err := p.same(match.Rule{}, "XRANGE", key, "-", "+", "COUNT", "1000000"); err != nil {
		return err
	}
	groups, err := p.inspect(match.Rule{}, "XINFO", "GROUPS", key)
	for i := 0; i < len(groups.Items) && err == nil; i++ {
		err = p.same(match.Rule{}, "XPENDING", key, groups.Items[i].Items[1].Text)
	}
	return err
}
