package command

import (
	"errors"
	"slices"
)

// This file parses the commands of lists, sets and sorted sets that count their keys.

var errNumKeys = errors.New("ERR numkeys should be greater than 0")

// multiPop is the request of LMPOP, ZMPOP and their blocking forms.
type multiPop struct {
	keys    [][]byte
	second  bool // the second of the two ends was named: RIGHT or MAX
	count   int64
	timeout int64
}

// parseMultiPop reads `[timeout] numkeys key [key ...] end [COUNT count]`, where
// end is one of two words. Only a command that blocks has the timeout.
func (c *Call) parseMultiPop(firstEnd, secondEnd string) (multiPop, error) {
	m, p := multiPop{count: 1}, c.parse(1)
	if c.Spec.Is(Blocks) {
		p.next()
	}
	m.keys = p.keyList(p.atLeast(1, errNumKeys), errSyntax)
	m.second = p.either(firstEnd, secondEnd)
	if p.option("COUNT", 1) {
		m.count = p.atLeast(1, errors.New("ERR count should be greater than 0"))
	}
	if err := p.done(); err != nil || !c.Spec.Is(Blocks) {
		return m, err
	}
	p = c.parse(1) // Redis checks the timeout last
	m.timeout = p.timeout(c.Now)
	return m, p.err
}

// keyList reads n keys, and fails with short if there are fewer.
func (p *parser) keyList(n int64, short error) [][]byte {
	if n > int64(len(p.rest)) {
		p.fail(short)
	}
	if p.err != nil {
		return nil
	}
	keys := p.rest[:n]
	p.rest = p.rest[n:]
	return keys
}

// either reads one of two upper-case words, and reports whether it is the second.
func (p *parser) either(first, second string) bool {
	word := p.next()
	if !is(word, first) && !is(word, second) {
		p.fail(errSyntax)
	}
	return is(word, second)
}

// cardLimit reads the `[LIMIT limit]` that ends SINTERCARD, ZINTERCARD and the
// like, after [parser.keyList]. 0 is no limit. The given flags may stand around it.
func (p *parser) cardLimit(flags ...string) (limit int64) {
	for p.more() {
		if p.option("LIMIT", 1) {
			limit = p.atLeast(0, errors.New("ERR LIMIT can't be negative"))
		} else if !slices.ContainsFunc(flags, p.flag) {
			p.fail(errSyntax)
		}
	}
	return limit
}
